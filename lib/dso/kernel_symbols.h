#pragma once

#include "dso/kallsyms.h"
#include "dso/search.h"
#include "recording/recording.h"

namespace jitinject::dso {

// Reads each kallsyms once for all recordings.
class KallsymsFiles {
 public:
  // `named_by_user` may be empty. Throws if that file has no addresses of functions.
  explicit KallsymsFiles(const std::string& named_by_user);

  const std::shared_ptr<const Kallsyms>& given() const { return given_; }
  // Its result is empty if the file cannot be read.
  std::shared_ptr<const Kallsyms> read(const std::filesystem::path& path, const io::Trust& trust);

 private:
  std::shared_ptr<const Kallsyms> given_;
  std::map<std::filesystem::path, std::shared_ptr<const Kallsyms>> read_;
};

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
