#pragma once

#include <vector>

#include "jit/jit_file.h"
#include "model/functions.h"

namespace jitinject::jit {

// Numbers the functions of several dumps and maps in one series, and reads them.
class FunctionStore final : public model::Functions {
 public:
  // `file` has been parsed. Returns the id of its first function.
  model::FunctionId add(std::shared_ptr<const JitFile> file, u64 line_bias);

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
  };

  std::vector<NumberedFile> files_;
  u64 count_ = 0;
  u64 unwind_bytes_ = 0;
  bool has_moves_ = false;
  u64 pages_lost_before_ = io::MappedBytes::pages_lost();
};

}  // namespace jitinject::jit
