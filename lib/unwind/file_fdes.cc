#include "unwind/file_fdes.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

namespace jitinject::unwind {

// Only in the form that linkers write. With any other, the section is read through.
FileFdes::Header FileFdes::read_header(const elf::Reader& file) {
  const std::optional<u64> address = file.eh_frame_hdr_address();
  if (!address) return {};
  Cursor cursor(file.loaded_from(*address));
  const auto [version, pointer_encoding, count_encoding, table_encoding] =
      cursor.read<std::array<u8, 4>>();
  if (version != 1 || pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4)) return {};
  const u64 here = *address + cursor.offset();
  Header header{*address, here + cursor.read<i32>(), {}};
  if (count_encoding == DW_EH_PE_udata4 && table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
    header.table = cursor.take_array(cursor.read<u32>(), sizeof(TableRow));
  return header;
}

std::unique_ptr<FileFdes> FileFdes::of_eh_frame(const elf::Reader& file) {
  const Header header = read_header(file);
  dwarf::CfiSection section{file.section(".eh_frame"), file.section_addresses(".eh_frame").begin};
  // A program needs no section headers to run.
  if (section.bytes.empty() && header.eh_frame_address != 0)
    section = {file.loaded_from(header.eh_frame_address), header.eh_frame_address};
  return std::unique_ptr<FileFdes>(
      new FileFdes(section, file.target().word_size,
                   header.eh_frame_address == section.address ? header : Header{}));
}

std::unique_ptr<FileFdes> FileFdes::of_debug_frame(const elf::Reader& file) {
  static constexpr std::array<std::string_view, 1> kName{".debug_frame"};
  auto inflated = std::make_shared<const elf::DebugSections>(file, kName);
  std::unique_ptr<FileFdes> fdes(
      new FileFdes({inflated->bytes_of(kName[0]), 0, true}, file.target().word_size, {}));
  fdes->inflated_ = std::move(inflated);
  return fdes;
}

FileFdes::FileFdes(const dwarf::CfiSection& section, size_t word_size, const Header& header)
    : header_(header), parser_(section, Range::everything(), word_size) {
  if (!header_.table.empty()) return;
  parser_.for_each_fde(
      [&](u64 offset, const dwarf::Fde& fde) { places_.push_back({fde.code.begin, offset}); });
  std::ranges::stable_sort(places_, {}, &Place::code_address);
}

FileFdes::Place FileFdes::place_at(size_t index) const {
  if (header_.table.empty()) return places_[index];
  const auto row = load<TableRow>(&header_.table[index * sizeof(TableRow)]);
  return {header_.address + row.code, header_.address + row.fde - header_.eh_frame_address};
}

std::shared_ptr<const dwarf::Fde> FileFdes::fde_at(u64 address) {
  const size_t count = places_.size() + (header_.table.size() / sizeof(TableRow));
  const size_t later =
      partition_point({0, count}, [&](u64 i) { return place_at(i).code_address <= address; });
  if (later == 0) return nullptr;

  const std::scoped_lock lock(mutex_);
  constexpr size_t kMostParsed = 4096;
  if (parsed_.size() == kMostParsed) parsed_.clear();
  const auto [entry, is_new] = parsed_.try_emplace(place_at(later - 1).offset);
  auto& [offset, fde] = *entry;
  if (std::optional<dwarf::Fde> parsed = is_new ? parser_.fde_at(offset) : std::nullopt)
    fde = std::make_shared<const dwarf::Fde>(std::move(*parsed));
  return fde && fde->code.contains(address) ? fde : nullptr;
}

}  // namespace jitinject::unwind
