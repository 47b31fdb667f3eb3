// A look-up in the index takes hundreds of nanoseconds, and most frames have been seen before.
#pragma once

#include "base/big_array.h"
#include "base/range.h"
#include "model/code_index.h"

namespace jitinject::inject {

// The class of an address and its new place, in 32 bits.
class Answer {
 public:
  Answer() = default;
  // `offset` is the new place in the window, from a page up to 2 GiB, or 0 if the address stays.
  Answer(model::AddressClass address_class, u32 offset)
      : bits_(offset
                  ? offset | (address_class == model::AddressClass::kFromPerfMap ? kFromPerfMap : 0)
                  : rank(address_class)) {}

  bool moves() const { return bits_ >= kPageSize; }
  u32 offset() const { return bits_ & ~kFromPerfMap; }
  // The answer for an address this much further on in the same function.
  Answer plus(u32 distance) const { return Answer(moves() ? bits_ + distance : bits_); }
  bool is_named() const { return bits_ >= rank(model::AddressClass::kInjected); }
  bool is_jit() const { return bits_ >= rank(model::AddressClass::kUndescribed); }
  bool is_code() const { return bits_ >= rank(model::AddressClass::kNative); }
  // Without a branch: JIT and native frames alternate at random.
  u64 apply(u64 address, u64 window) const {
    return address + ((window + offset() - address) & -u64{moves()});
  }
  model::AddressClass address_class() const {
    if (moves())
      return bits_ & kFromPerfMap ? model::AddressClass::kFromPerfMap
                                  : model::AddressClass::kFromJitdump;
    return static_cast<model::AddressClass>(model::kAddressClassCount - bits_);
  }

 private:
  // The comparisons above rest on this order.
  static_assert(model::AddressClass::kFromPerfMap < model::AddressClass::kInjected &&
                model::AddressClass::kUndescribed < model::AddressClass::kNative &&
                model::AddressClass::kNative < model::AddressClass::kUnmapped);

  explicit Answer(u32 bits) : bits_(bits) {}

  static constexpr u32 kFromPerfMap = 1U << 31;
  static constexpr u32 rank(model::AddressClass address_class) {
    return model::kAddressClassCount - static_cast<u32>(address_class);
  }

  u32 bits_ = 0;
};

struct TickRange {
  u16 first = 0;
  u16 end = 0;

  bool contains(u16 tick) const { return tick >= first && tick < end; }
  void intersect(TickRange other) {
    first = std::max(first, other.first);
    end = std::min(end, other.end);
  }
};

// Times in 16 bits: the recording cut into equal ticks, with all before and after in the outer two.
class Ticks {
 public:
  explicit Ticks(Range recorded)
      : start_(recorded.begin), shift_(std::bit_width(recorded.size() / (kEnd - 1))) {}

  u16 of(u64 time) const {
    return std::min<u64>((time - std::min(time, start_)) >> shift_, kEnd - 1);
  }
  // The ticks that lie wholly within `times`.
  TickRange within(Range times) const {
    const u16 first = times.begin == 0 ? 0 : of(times.begin - 1) + 1;
    const u16 end = times.end == UINT64_MAX ? kEnd : of(times.end);
    return {first, end};
  }

 private:
  static constexpr u16 kEnd = UINT16_MAX;

  u64 start_;
  unsigned shift_;
};

// An answer, and for which addresses and times it holds.
struct CachedAnswer {
  Range addresses;
  Answer answer;  // for the first of them
  TickRange ticks;

  Answer at(u64 address) const { return answer.plus(address - addresses.begin); }
};

constexpr u64 spread(u64 key) { return hash_bits(key, 24); }

// For sampled instructions, which seldom repeat exactly but lie close together.
class LeafCache {
 public:
  static constexpr u64 kBlockSize = 256;
  struct alignas(32) Entry {
    CachedAnswer cached;
    model::ProcessId process;
  };

  Entry& slot(model::ProcessId process, u64 address) {
    return entries_[spread((address / kBlockSize) + process) % kSlots];
  }

 private:
  static constexpr size_t kSlots = 16384;
  BigArray<Entry> entries_{kSlots};
};

// For one process's return addresses, which repeat exactly. It grows instead of evicting, because
// two hot addresses that shared a slot would cost more than all the rest.
class CallerCache {
 public:
  struct Entry {
    u64 address;  // 0 if the slot is free
    Answer answer;
    TickRange ticks;
  };

  // The table's address and size, which a loop can keep in registers. put() invalidates it.
  struct View {
    const Entry* entries;
    u64 mask;

    const Entry* home(u64 address) const { return entries + (spread(address) & mask); }
    // The address's entry, or else a free one, whose `ticks` are empty.
    const Entry* slot(u64 address) const {
      const Entry* entry = home(address);
      while (entry->address != address && entry->address != 0) [[unlikely]] {
        entry = entries + ((entry - entries + 1) & mask);
      }
      return entry;
    }
  };

  View view() const { return {entries_.data(), entries_.size() - 1}; }
  size_t bytes() const { return entries_.size() * sizeof(Entry); }
  void put(const Entry& entry) {
    if (entry.address == 0) return;
    const auto slot = [&](u64 address) -> Entry& {
      return entries_[view().slot(address) - entries_.data()];
    };
    // Each probe past the first is a mispredicted branch, so the table is kept sparse.
    if (2 * count_ >= entries_.size()) {
      for (const Entry& old : std::exchange(entries_, BigArray<Entry>(4 * entries_.size()))) {
        if (old.address) slot(old.address) = old;
      }
    }
    count_ += std::exchange(slot(entry.address), entry).address == 0 ? 1 : 0;
  }

 private:
  BigArray<Entry> entries_{16};
  size_t count_ = 0;
};

// The callers in the last call chain, outermost first. The next chain mostly has the same outer
// frames, which then need no look-up.
struct ChainMemo {
  // Four counts in one word, each of this frame and all further out. A chain has under 8192.
  static constexpr u64 kNamed = 1;
  static constexpr u64 kJit = u64{1} << 16;
  static constexpr u64 kInCode = u64{1} << 32;
  static constexpr u64 kJunk = u64{1} << 48;
  static u16 count_of(u64 unit, u64 counts) { return counts / unit; }
  static u64 counts_for(Answer answer) {
    return (answer.is_named() * kNamed) + (answer.is_jit() * kJit) + (answer.is_code() * kInCode);
  }

  struct Frame {
    u64 address;
    u64 replacement;
    u64 counts;
  };

  BigArray<Frame> frames{8192};  // The first is all zeros, and stands for the start.
  size_t depth = 0;
  TickRange ticks;
};

}  // namespace jitinject::inject
