#include "image/translator.h"

#include <algorithm>

#include "base/parallel.h"

namespace jitinject::image {

Translator::Translator(AddressTable table) : table_(std::move(table)) {
  const std::vector<AddressRow>& rows = table_.rows;
  const auto range_of = [&](size_t i) {
    return Range::sized(rows[i].runtime_address, rows[i].size);
  };
  // A row's number serves as its time, so that stepping through time visits each.
  by_runtime_ = model::SpanIndex(parallel_select(
      rows.size(), [&](size_t i) { return !range_of(i).empty(); },
      [&](size_t i) { return model::Span{range_of(i), i + 1, static_cast<u32>(i)}; }));
}

std::vector<Location> Translator::from_image(u64 address) const {
  if (address >= table_.window) address -= table_.window;
  const std::vector<AddressRow>& rows = table_.rows;
  const size_t end =
      std::ranges::upper_bound(rows, address, {}, &AddressRow::image_address) - rows.begin();
  size_t first = end;
  while (first > 0 && rows[first - 1].image_address == rows[end - 1].image_address) --first;

  std::vector<Location> locations;
  for (size_t i = first; i < end; ++i) {
    // The address just past a function can be its return address.
    if (const u64 offset = address - rows[i].image_address; offset <= rows[i].size)
      locations.push_back({rows[i], table_.names[i], offset});
  }
  return locations;
}

std::vector<Location> Translator::from_runtime(u64 address) const {
  std::vector<Location> locations;
  for (u64 time = 0; const model::Span* span = by_runtime_.find(address, time).next;
       time = span->time) {
    locations.push_back(
        {table_.rows[span->item], table_.names[span->item], address - span->range.begin});
  }
  return locations;
}

}  // namespace jitinject::image
