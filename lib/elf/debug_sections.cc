// Prepares a file's compressed sections for libdw. Left to itself, it would inflate all that it
// knows of, with zlib, which is slower, and before release 0.189 none compressed with zstd.
#include <gelf.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "base/exhaustion.h"
#include "base/limits.h"
#include "elf/reader.h"

namespace jitinject::elf {
namespace {

constexpr u32 kZstd = 2;  // ELFCOMPRESS_ZSTD

// Variables' locations, macros and indexes say nothing of lines, calls or frames.
bool is_unused(Elf* elf, const GElf_Shdr& header) {
  static constexpr std::array<std::string_view, 7> kUnused{
      ".debug_aranges", ".debug_loc",      ".debug_loclists", ".debug_macinfo",
      ".debug_macro",   ".debug_pubnames", ".debug_pubtypes"};
  size_t names = 0;
  const char* name =
      elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header.sh_name) : nullptr;
  return name && std::ranges::count(kUnused, name) > 0;
}

// Whether `packed` gave exactly as many bytes as there is room for.
bool inflate(u32 type, Bytes packed, MutableBytes into) {
  if (type == kZstd)
    return ZSTD_decompress(into.data(), into.size(), packed.data(), packed.size()) == into.size();
  if (type != ELFCOMPRESS_ZLIB) return false;
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw OutOfMemory();
  return libdeflate_zlib_decompress(decompressor.get(), packed.data(), packed.size(), into.data(),
                                    into.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

Elf* Reader::handle_for_libdw() const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(handle(), section));) {
    GElf_Shdr header{};
    GElf_Chdr compression{};
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression)) continue;
    if (is_unused(handle(), header)) {
      header.sh_type = SHT_NOBITS;
      gelf_update_shdr(section, &header);
      continue;
    }
    Elf_Data* data = elf_getdata(section, nullptr);
    // The tables of symbols and their names are libelf's to inflate.
    if (header.sh_type != SHT_PROGBITS ||
        compression.ch_size >
            limits::kExpansionAllowance + (data->d_size * limits::kExpansionRatio))
      continue;
    const Bytes packed = Bytes(static_cast<const u8*>(data->d_buf), data->d_size)
                             .subspan(gelf_fsize(handle(), ELF_T_CHDR, 1, EV_CURRENT));
    BigArray<u8> bytes(compression.ch_size);
    if (!inflate(compression.ch_type, packed, bytes)) continue;
    data->d_size = bytes.size();
    data->d_buf = inflated_.emplace_back(std::move(bytes)).data();
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~u64{SHF_COMPRESSED};
    gelf_update_shdr(section, &header);
  }
  return handle();
}

}  // namespace jitinject::elf
