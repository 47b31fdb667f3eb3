#include "wasm/address_map.h"

#include "base/cursor.h"

namespace jitinject::wasm {
namespace {

constexpr u32 kEntriesInBlock = 128;
constexpr u64 kBlockRowSize = 2 * sizeof(u32);
constexpr u32 kNoPosition = UINT32_MAX;

}  // namespace

class AddressMap::Collector {
 public:
  // A sound map has far fewer entries than that, and a damaged one must not be read to its end for
  // each function.
  explicit Collector(Range text) : text_(text), budget_((2 * text.size()) + kEntriesInBlock + 1) {}

  // Returns whether more are wanted.
  bool add(u64 offset, u32 position) {
    if (offset >= text_.end || budget_-- == 0) return false;
    if (offset < text_.begin || position == kNoPosition) return true;
    if (!entries.empty() && entries.back().offset == offset) entries.pop_back();
    if (entries.empty() || entries.back().offset < offset)
      entries.push_back({static_cast<u32>(offset), position});
    return true;
  }

  std::vector<Entry> entries;

 private:
  Range text_;
  u64 budget_;
};

// Neither format has a mark. A short map can have the size of both, so the stricter is tried first.
std::optional<AddressMap> AddressMap::read(Bytes section) {
  Cursor cursor(section);
  const u32 count = cursor.read<u32>();
  if (!cursor.ok()) return std::nullopt;
  const Bytes arrays = cursor.rest();

  const u32 blocks = cursor.read<u32>();
  const Bytes index = cursor.take_array(blocks, kBlockRowSize);
  if (cursor.ok() && blocks == divide_up(count, kEntriesInBlock) && cursor.remaining() >= count &&
      (blocks == 0 || load<u32>(&index[sizeof(u32)]) == 0))
    return AddressMap(count, index, cursor.rest(), true);

  const u64 half = u64{count} * sizeof(u32);
  if (arrays.size() != 2 * half) return std::nullopt;
  return AddressMap(count, arrays.first(half), arrays.last(half), false);
}

u32 AddressMap::last_row_before(u64 offset) const {
  const u64 row_size = has_blocks_ ? kBlockRowSize : sizeof(u32);
  const u64 rows = index_.size() / row_size;
  const auto is_before = [&](u64 row) { return load<u32>(&index_[row * row_size]) < offset; };
  return std::max<u64>(partition_point({0, rows}, is_before), 1) - 1;
}

bool AddressMap::read_block(u32 block, Collector& collector) const {
  u64 offset = load<u32>(&index_[block * kBlockRowSize]);
  Cursor cursor(contents_);
  cursor.skip(load<u32>(&index_[(block * kBlockRowSize) + sizeof(u32)]));
  std::optional<u32> position;
  for (u32 left = std::min(kEntriesInBlock, count_ - (block * kEntriesInBlock)); left > 0; --left) {
    const u64 step = cursor.read_uleb();
    const bool has_position = step % 2 == 0;
    offset = saturating_add(offset, step / 2);
    if (has_position)
      position = position ? *position + static_cast<u32>(cursor.read_sleb()) : cursor.read_uleb();
    if (!cursor.ok() || !collector.add(offset, has_position ? *position : kNoPosition))
      return false;
  }
  return true;
}

std::vector<AddressMap::Entry> AddressMap::entries_in(Range text) const {
  text.intersect({0, UINT32_MAX});
  if (text.empty()) return {};
  Collector collector(text);
  const auto read_row = [&](u64 row) {
    return has_blocks_ ? read_block(row, collector)
                       : collector.add(load<u32>(&index_[row * sizeof(u32)]),
                                       load<u32>(&contents_[row * sizeof(u32)]));
  };
  const u64 rows = has_blocks_ ? index_.size() / kBlockRowSize : count_;
  for (u64 row = last_row_before(text.begin); row < rows && read_row(row);) ++row;
  return std::move(collector.entries);
}

}  // namespace jitinject::wasm
