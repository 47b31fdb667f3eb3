#pragma once

#include <optional>
#include <vector>

#include "jit/code.h"

namespace jitinject::inject {

// A coarse map of the user addresses that a recording uses. The window goes where it uses none.
class AddressSpace {
 public:
  // What every process with JIT code could address, with all mappings marked.
  AddressSpace(const recording::Recording& recording, const model::CodeIndex& index);

  void mark(u64 address) {
    const u64 slot = address >> slot_shift_;
    if (slot < kSlots) used_[slot / 64] |= u64{1} << (slot % 64);
  }
  void merge(const AddressSpace& other);

  bool is_free(Range range) const;
  std::optional<u64> find_window(u64 size) const;

 private:
  static constexpr u64 kSlots = 1 << 16;

  void mark(Range range);
  bool is_used(u64 slot) const { return used_[slot / 64] >> (slot % 64) & 1; }

  unsigned slot_shift_;
  std::vector<u64> used_ = std::vector<u64>(kSlots / 64);
};

}  // namespace jitinject::inject
