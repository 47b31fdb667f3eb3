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
// name of its function. A guest's namesakes get what tells them apart.
class CodeNames {
 public:
  CodeNames(const Records& records, bool merges_tiers);

  bool merges_tiers() const { return merges_tiers_; }
  const std::string& operator[](CodeId id) const {
    const Code& code = records_.codes[id];
    return goes_by_function(code) ? of_functions_[code.function] : code.name();
  }

 private:
  bool goes_by_function(const Code& code) const {
    return code.kind == CodeKind::kJit && code.has_name &&
           (merges_tiers_ || code.is_compiled_once());
  }

  const Records& records_;
  bool merges_tiers_;
  ById<FunctionId, std::string> of_functions_;
};

}  // namespace jitinject::profile
