#include "dwarf/eh_frame_reader.h"

#include <algorithm>

namespace jitinject::dwarf {
namespace {

u64 start_of(const Fde& fde) { return fde.code.begin; }

std::vector<Fde> read_all(const EhFrame& section, Range code, size_t word_size) {
  // libdw reads a few bytes beyond a damaged entry's end, so it gets a copy with room.
  Buffer padded(section.bytes.begin(), section.bytes.end());
  padded.resize(padded.size() + 32);
  CfiParser parser({Bytes(padded).first(section.bytes.size()), section.address}, code, word_size);

  std::vector<Fde> fdes;
  parser.for_each_fde([&](u64, Fde fde) { fdes.push_back(std::move(fde)); });
  std::ranges::stable_sort(fdes, {}, start_of);
  fdes.erase(std::ranges::unique(fdes, &Range::overlaps, &Fde::code).begin(), fdes.end());
  return fdes;
}

}  // namespace

const std::vector<Fde>& EhFrameReader::all_in(const EhFrame& shared) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = shared_.try_emplace(shared.bytes.data());
  if (is_new) entry->second = read_all(shared, Range::everything(), word_size_);
  return entry->second;
}

std::vector<Fde> EhFrameReader::read(const EhFrame& section, Range code) {
  if (section.bytes.empty()) return {};
  if (!section.is_shared) return read_all(section, code, word_size_);

  // A shared section may be another module's, so the FDE must have exactly the function's range.
  const std::vector<Fde>& all = all_in(section);
  const auto found = std::ranges::lower_bound(all, code.begin, {}, start_of);
  if (found == all.end() || found->code != code) return {};
  return {{found->cie, {0, code.size()}, found->instructions}};
}

}  // namespace jitinject::dwarf
