// Reads the .eh_frame that a JIT gives for one function into a form that holds no address, so
// that it can be written out again for the function's new place.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "base/debug_data.h"
#include "dwarf/cfi_parser.h"

namespace jitinject::dwarf {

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
