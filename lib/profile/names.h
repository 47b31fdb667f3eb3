// The text that people see for functions and code.
#pragma once

#include <span>

#include "profile/records.h"

namespace jitinject::profile {

// The file, and the line if that is known.
std::string place_of(const Function& function);

// The name without its namespaces or package, and without what a compiler or runtime has added.
std::string short_name(const Function& function);

// The names, with as much added as it takes to tell namesakes apart. Unless `with_places`, the
// reader is shown place_of() anyway.
std::vector<std::string> distinct_names(std::span<const Function* const> functions,
                                        bool with_places);

// What an export calls each piece of code: its symbol, or with --merge-tiers, for JIT code, the
// name of its function.
class CodeNames {
 public:
  CodeNames(const Records& records, bool merges_tiers);

  bool merges_tiers() const { return !of_functions_.empty(); }
  const std::string& operator[](CodeId id) const {
    const Code& code = records_.codes[id];
    const bool is_merged = merges_tiers() && code.kind == CodeKind::kJit && code.has_name;
    return is_merged ? of_functions_[number_of(code.function)] : code.name();
  }

 private:
  const Records& records_;
  std::vector<std::string> of_functions_;
};

}  // namespace jitinject::profile
