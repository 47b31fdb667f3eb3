#include "elf/debug_sections.h"

#include <endian.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "base/cursor.h"
#include "base/exhaustion.h"
#include "base/limits.h"
#include "elf/writer.h"

namespace jitinject::elf {
namespace {

constexpr u32 kNotCompressed = 0;
constexpr u32 kZstd = 2;  // ELFCOMPRESS_ZSTD

// Whether `packed` gave exactly as many bytes as there is room for.
bool inflate(u32 compression, Bytes packed, MutableBytes into) {
  if (compression == kNotCompressed) {
    std::ranges::copy(packed, into.begin());
    return true;
  }
  if (compression == kZstd)
    return ZSTD_decompress(into.data(), into.size(), packed.data(), packed.size()) == into.size();
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw OutOfMemory();
  return libdeflate_zlib_decompress(decompressor.get(), packed.data(), packed.size(), into.data(),
                                    into.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

struct DebugSections::Packed {
  std::string_view name;
  Bytes bytes;  // without the header of the compression
  u32 compression = kNotCompressed;
  u64 size = 0;  // once inflated
};

DebugSections::DebugSections(const Reader& file, std::span<const std::string_view> names)
    : original_(file.handle()) {
  if (file.is_cut_short()) damage_ = "the file is cut short";
  std::vector<Packed> sections;
  for (const std::string_view name : names) {
    if (const std::optional<Packed> section = find(file, name)) sections.push_back(*section);
  }
  if (damage_ || std::ranges::any_of(sections, &Packed::compression)) {
    inflate_into_copy(file.target(), sections);
  } else {
    for (const Packed& section : sections)
      bytes_[section.name] = file.stored_section(section.name).value_or(StoredSection()).bytes;
  }
}

DebugSections::DebugSections(Target target, const std::map<std::string_view, Bytes>& sections,
                             std::span<const std::string_view> names) {
  std::vector<Packed> wanted;
  for (const std::string_view name : names) {
    if (const auto found = sections.find(name); found != sections.end())
      wanted.push_back({name, found->second, kNotCompressed, found->second.size()});
  }
  inflate_into_copy(target, wanted);
}

std::optional<DebugSections::Packed> DebugSections::find(const Reader& file,
                                                         std::string_view name) {
  std::optional<StoredSection> stored = file.stored_section(name);
  const bool is_gnu_style = !stored;
  if (is_gnu_style) stored = file.stored_section(".z" + std::string(name.substr(1)));
  if (!stored) return std::nullopt;

  Packed section{name, {}, kNotCompressed, stored->bytes.size()};
  Cursor cursor(stored->bytes);
  const auto read_header = [&](const auto& header) {
    section.compression = header.ch_type;
    section.size = header.ch_size;
  };
  if (is_gnu_style) {
    if (as_text(cursor.take(4)) != "ZLIB") cursor.fail();
    section.compression = ELFCOMPRESS_ZLIB;
    section.size = be64toh(cursor.read<u64>());
  } else if (stored->is_compressed && file.target().word_size == 4) {
    read_header(cursor.read<Elf32_Chdr>());
  } else if (stored->is_compressed) {
    read_header(cursor.read<Elf64_Chdr>());
  }
  section.bytes = stored->bytes.last(cursor.remaining());

  if (stored->is_cut_short || !cursor.ok()) {
    damage_ = "a section is cut short";
  } else if (stored->is_compressed && section.compression != ELFCOMPRESS_ZLIB &&
             section.compression != kZstd) {
    damage_ = "a section is compressed with neither zlib nor zstd";
  } else if (section.size >
             limits::kExpansionAllowance + (section.bytes.size() * limits::kExpansionRatio)) {
    damage_ = "a section expands past the limit";
  } else {
    return section;
  }
  return std::nullopt;
}

void DebugSections::inflate_into_copy(Target target, std::span<const Packed> sections) {
  // The first section is empty, so that there is one even if all others are damaged.
  std::vector<Section> placed{{".comment", SHT_PROGBITS, 0, Range::sized(kFrontSize, 0)}};
  for (const Packed& section : sections) {
    placed.push_back(
        {section.name, SHT_PROGBITS, 0, Range::sized(placed.back().place.end, section.size)});
  }
  const u64 end = placed.back().place.end;
  memory_ = BigArray<u8>(end + make_headers(target, placed, {}).back.size());
  for (size_t i = 0; i < sections.size(); ++i) {
    Section& section = placed[i + 1];
    const MutableBytes bytes(&memory_[section.place.begin], section.place.size());
    if (inflate(sections[i].compression, sections[i].bytes, bytes)) {
      bytes_[section.name] = bytes;
    } else {
      damage_ = "a compressed section is damaged";
      section.type = SHT_NOBITS;
    }
  }
  const auto [front, back] = make_headers(target, placed, {});
  std::ranges::copy(front, memory_.begin());
  std::ranges::copy(back, &memory_[end]);
  copy_ = Reader::in_memory(memory_);
}

MutableBytes DebugSections::bytes_of(std::string_view name) const {
  const auto found = bytes_.find(name);
  return found == bytes_.end() ? MutableBytes() : found->second;
}

}  // namespace jitinject::elf
