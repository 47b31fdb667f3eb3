#include "dso/neighbourhood.h"

#include <algorithm>
#include <bit>

namespace jitinject::dso {

Neighbourhood::Neighbourhood(std::span<const u64> addresses, u64 first_code) : start_(first_code) {
  if (addresses.empty()) return;
  constexpr unsigned kSmallestShift = 8;
  constexpr u64 kMostBlocks = 65'536;
  const u64 extent = std::max(std::ranges::max(addresses), start_) - start_;
  shift_ = std::max<unsigned>(std::bit_width(extent / kMostBlocks), kSmallestShift);
  blocks_.resize((extent >> shift_) + 1);
  for (const u64 address : addresses) blocks_[block_of(address)].has_address = true;
}

u32 Neighbourhood::block_of(u64 address) const {
  return std::min<u64>((std::max(address, start_) - start_) >> shift_, blocks_.size());
}

void Neighbourhood::note(const elf::Symbol& symbol, bool is_in_table) {
  const u32 index = block_of(symbol.address);
  if (index == blocks_.size()) return;
  Block& block = blocks_[index];
  block.has_symbol |= is_in_table;
  block.reach = std::max(block.reach, block_of(saturating_add(symbol.address, symbol.size)));
}

// An address has the name of the last symbol before it, or of one that covers that symbol. So all
// count from the first that reaches a block with an earlier symbol, up to the address.
void Neighbourhood::settle() {
  u32 with_symbol = 0;
  u32 first = 0;
  u32 marked_to = 0;
  for (u32 index = 0; index < blocks_.size(); ++index) {
    if (blocks_[index].has_address) {
      while (blocks_[first].reach < with_symbol) ++first;
      for (marked_to = std::max(marked_to, first); marked_to <= index; ++marked_to)
        blocks_[marked_to].is_near = true;
    }
    if (blocks_[index].has_symbol) with_symbol = index;
  }
}

bool Neighbourhood::contains(const elf::Symbol& symbol) const {
  const u32 index = block_of(symbol.address);
  return index < blocks_.size() && blocks_[index].is_near;
}

}  // namespace jitinject::dso
