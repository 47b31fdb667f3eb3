// Reads the .eh_frame that a JIT gives for one function into a form that holds no address, so
// that it can be written out again for the function's new place.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "base/debug_data.h"
#include "base/range.h"

namespace jitinject::dwarf {

// Personality routines and exception tables are left out: they point outside the code.
struct Cie {
  u64 code_alignment = 0;
  i64 data_alignment = 0;
  u64 return_register = 0;
  bool is_signal_frame = false;
  Buffer instructions;

  bool operator==(const Cie&) const = default;
};

struct Fde {
  Cie cie;
  Range code;  // offsets into the function
  Buffer instructions;
};

// Any thread may use it. The sections' bytes must outlive it.
class EhFrameReader {
 public:
  explicit EhFrameReader(size_t word_size) : word_size_(word_size) {}

  // The FDEs of the function that was at `code`, in address order. Those that are damaged, overlap,
  // or describe other code are left out.
  std::vector<Fde> read(const EhFrame& section, Range code);

 private:
  const std::vector<Fde>& all_in(const EhFrame& shared);

  size_t word_size_;
  std::mutex mutex_;
  std::map<const u8*, std::vector<Fde>> shared_;  // with addresses for offsets
};

}  // namespace jitinject::dwarf
