#pragma once

#include "dso/kallsyms_files.h"
#include "dso/search.h"
#include "recording/recording.h"

namespace jitinject::dso {

// The names of one recording's kernel. They come from the file that the user gave, a copy that perf
// kept, or the running kernel if that is the recorded one.
class KernelSymbols {
 public:
  KernelSymbols(const recording::Recording& recording, const SearchPaths& places,
                KallsymsFiles& files);

  bool has_symbols() const { return symbols_ != nullptr; }
  // Empty if there is none.
  std::string_view name_at(u64 address) const;
  // The kernel's or a module's, with its build id if that is known.
  const model::Mapping* mapping_at(u64 address) const;

 private:
  std::shared_ptr<const Kallsyms> find_symbols(const recording::Recording& recording,
                                               const SearchPaths& places,
                                               KallsymsFiles& files) const;
  std::optional<u64> shift_from(const Kallsyms& symbols) const;

  std::vector<model::Mapping> mappings_;      // by address
  std::map<std::string, Buffer> listed_ids_;  // by path
  Bytes build_id_;
  std::string anchor_;
  u64 anchor_address_ = 0;
  std::shared_ptr<const Kallsyms> symbols_;
  u64 shift_ = 0;
};

}  // namespace jitinject::dso
