#pragma once

#include <algorithm>
#include <vector>

#include "jit/jit_file.h"
#include "model/functions.h"
#include "model/process.h"

namespace jitinject::jit {

// Numbers the functions of several dumps and maps in one series, and reads them.
class FunctionStore final : public model::Functions {
 public:
  // `file` has been parsed. Returns the id of its first function.
  model::FunctionId add(std::shared_ptr<const JitFile> file, u64 line_bias,
                        model::ProcessId process = 0);
  // The first process that the function's dump or map was found for.
  model::ProcessId process_of(model::FunctionId id) const { return file_of(files_, id).process; }
  // These three do not read the dump. A function whose extent is empty may be unreadable.
  Range extent_of(model::FunctionId id) const {
    const NumberedFile& entry = file_of(files_, id);
    return entry.file->extent_of(id - entry.first);
  }
  bool has_lines(model::FunctionId id) const;
  bool may_have_line_in_name(model::FunctionId id) const;
  // Empty unless our JVM agent wrote the function.
  jitdump::Inlining inlining_of(model::FunctionId id) const;
  // The ids of all functions in the same dump or map.
  Range siblings_of(model::FunctionId id) const {
    const NumberedFile& entry = file_of(files_, id);
    return Range::sized(entry.first, entry.file->function_count());
  }
  size_t count() const { return count_; }
  size_t file_count() const { return files_.size(); }
  size_t file_number_of(model::FunctionId id) const { return &file_of(files_, id) - files_.data(); }
  const JitFile& file(size_t number) const { return *files_[number].file; }

  std::unique_ptr<model::FunctionReader> reader() const override;
  u64 unwind_bytes() const override { return unwind_bytes_; }
  bool has_moves() const override { return has_moves_; }

  // Throws FileChanged if what was read may not be what was parsed.
  void require_unchanged() const;

 private:
  class Reader;
  struct NumberedFile {
    model::FunctionId first;
    std::shared_ptr<const JitFile> file;
    u64 line_bias;
    model::ProcessId process;
  };

  static const NumberedFile& file_of(const std::vector<NumberedFile>& files, model::FunctionId id) {
    return std::ranges::upper_bound(files, id, {}, &NumberedFile::first)[-1];
  }

  std::vector<NumberedFile> files_;
  u64 count_ = 0;
  u64 unwind_bytes_ = 0;
  bool has_moves_ = false;
  u64 pages_lost_before_ = io::MappedBytes::pages_lost();
};

}  // namespace jitinject::jit
