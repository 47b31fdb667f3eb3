#include "inject/address_space.h"

#include <algorithm>

namespace jitinject::inject {
namespace {

// The least that the kernel may give a process on this machine.
unsigned address_bits(Target target) {
  if (target.word_size == 4) return 32;
  return target.machine == EM_X86_64 ? 47 : 38;
}

// A perf map does not tell of a 32-bit process on a 64-bit machine, but its stack does.
bool has_low_stack(const model::Processes& processes, model::ProcessId id) {
  return processes.has_mapping(id, [](const model::Mapping& mapping) {
    return (mapping.path == "[stack]" || mapping.path == "[vdso]") && mapping.range.end <= 4 * kGiB;
  });
}

}  // namespace

AddressSpace::AddressSpace(const recording::Recording& recording, const model::CodeIndex& index) {
  const model::Processes& processes = recording.processes();
  unsigned bits = 47;
  for (model::ProcessId id = 0; id < processes.all().size(); ++id) {
    for (const model::CodeSet* set : index.own_sets(id)) {
      bits = std::min(bits, has_low_stack(processes, id) ? 32 : address_bits(set->target));
    }
  }
  slot_shift_ = bits - std::countr_zero(kSlots);
  for (const model::Mapping& mapping : processes.mappings()) mark(mapping.range);
  for (const model::Mapping& mapping : recording.scan().kernel_mappings) mark(mapping.range);
}

void AddressSpace::mark(Range range) {
  if (range.empty()) return;
  const u64 last = std::min(kSlots - 1, (range.end - 1) >> slot_shift_);
  for (u64 slot = range.begin >> slot_shift_; slot <= last;) {
    const bool fills_word = slot % 64 == 0 && slot + 63 <= last;
    used_[slot / 64] |= fills_word ? UINT64_MAX : u64{1} << (slot % 64);
    slot += fills_word ? 64 : 1;
  }
}

void AddressSpace::merge(const AddressSpace& other) {
  for (size_t word = 0; word < used_.size(); ++word) used_[word] |= other.used_[word];
}

bool AddressSpace::is_free(Range range) const {
  for (u64 slot = range.begin >> slot_shift_; slot << slot_shift_ < range.end; ++slot) {
    if (slot >= kSlots || is_used(slot)) return false;
  }
  return true;
}

std::optional<u64> AddressSpace::find_window(u64 size) const {
  // Programs are at the bottom and near the top, and a 32-bit kernel has the top quarter.
  // The slot is no round number, because stacks are full of those, such as V8's small integers.
  constexpr u64 kPreferred = 0x5a93;
  const u64 needed = divide_up(size, u64{1} << slot_shift_);
  for (const Range slots : {Range{kPreferred, kSlots * 3 / 4}, Range{1, kSlots * 3 / 4}}) {
    u64 run_start = slots.begin;
    for (u64 slot = slots.begin; slot < slots.end; ++slot) {
      if (is_used(slot)) run_start = slot + 1;
      if (slot + 1 - run_start >= std::max<u64>(needed, 1)) return run_start << slot_shift_;
    }
  }
  return std::nullopt;
}

}  // namespace jitinject::inject
