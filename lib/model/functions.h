#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/debug_data.h"

namespace jitinject::model {

// Numbers an entry of a dump or perf map. Later entries have higher numbers.
using FunctionId = u32;

struct Function {
  std::string_view name;
  Bytes code;  // empty if only a perf map tells of it
  EhFrame eh_frame;
  u64 original_address = 0;  // where `eh_frame` has the code
  Bytes encoded_lines;       // only good for comparing
};

// One thread's way to functions' contents. The views outlive it.
class FunctionReader {
 public:
  virtual ~FunctionReader() = default;
  // Says that a function will be read soon.
  virtual void prefetch(FunctionId id) = 0;
  virtual Function read(FunctionId id) = 0;
  // For a MOVE, the LOAD whose contents it has. Otherwise `id`.
  virtual FunctionId origin_of(FunctionId id) = 0;
  // As the runtime wrote them. lib/debuginfo makes the answers of those.
  virtual void read_lines(FunctionId id, std::vector<SourceLine>& rows) = 0;
};

class Functions {
 public:
  virtual ~Functions() = default;
  virtual std::unique_ptr<FunctionReader> reader() const = 0;
  // No less than the size of all functions' eh_frame together.
  virtual u64 unwind_bytes() const = 0;
  virtual bool has_moves() const = 0;
};

}  // namespace jitinject::model
