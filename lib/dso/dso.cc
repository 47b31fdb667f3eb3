#include "dso/dso.h"

namespace jitinject::dso {

void Dso::note_mapping(Range addresses, u64 offset) {
  if (mapped_offsets_.empty()) load_base_ = addresses.begin - offset;
  mapped_offsets_.include(Range::sized(offset, addresses.size()));
}

const elf::Reader* Dso::binary() {
  if (!sought_binary_) {
    sought_binary_ = true;
    found_ = find_binary(wanted_, *places_);
    if (found_.elf) segments_ = found_.elf->segments();
  }
  return found_.elf ? &*found_.elf : nullptr;
}

const elf::Reader* Dso::debug_file() {
  if (!std::exchange(sought_debug_file_, true) && binary())
    debug_file_ = find_debug_file(wanted_, *binary(), found_.path, *places_);
  return debug_file_.elf ? &*debug_file_.elf : nullptr;
}

const elf::Reader* Dso::dwz_file(const elf::Reader& owner, const DsoId& link) {
  dwz_file_ = find_dwz_file(wanted_, &owner == binary() ? found_ : debug_file_, link, *places_);
  return dwz_file_.elf ? &*dwz_file_.elf : nullptr;
}

void Dso::require_unchanged() const {
  dso::require_unchanged(dwz_file_);
  dso::require_unchanged(found_);
  dso::require_unchanged(debug_file_);
}

std::optional<u64> Dso::address_at(u64 offset) {
  if (!binary()) return std::nullopt;
  if (segments_.empty()) return offset;
  for (const elf::Segment& segment : segments_) {
    if (segment.offsets.contains(offset)) return segment.address + (offset - segment.offsets.begin);
  }
  return std::nullopt;
}

}  // namespace jitinject::dso
