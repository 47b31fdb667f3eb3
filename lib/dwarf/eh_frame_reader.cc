// The format is in the Linux Standard Base, "Exception Frames"; the instructions in DWARF 4, 6.4.2.
#include "dwarf/eh_frame_reader.h"

#include <dwarf.h>
#include <elf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <optional>

#include "base/append.h"
#include "base/cursor.h"

namespace jitinject::dwarf {
namespace {

// Each instruction's operands: u and s are LEB128s, b a block, a digit an integer of that size.
std::optional<std::string_view> operands_of(u8 opcode) {
  switch (opcode & 0xc0 ? opcode & 0xc0 : opcode) {
    case DW_CFA_nop:
    case DW_CFA_advance_loc:
    case DW_CFA_restore:
    case DW_CFA_remember_state:
    case DW_CFA_restore_state:
    case DW_CFA_GNU_window_save:
      return "";
    case DW_CFA_advance_loc1:
      return "1";
    case DW_CFA_advance_loc2:
      return "2";
    case DW_CFA_advance_loc4:
      return "4";
    case DW_CFA_offset:
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_GNU_args_size:
      return "u";
    case DW_CFA_def_cfa_offset_sf:
      return "s";
    case DW_CFA_offset_extended:
    case DW_CFA_register:
    case DW_CFA_def_cfa:
    case DW_CFA_val_offset:
    case DW_CFA_GNU_negative_offset_extended:
      return "uu";
    case DW_CFA_offset_extended_sf:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_val_offset_sf:
      return "us";
    case DW_CFA_def_cfa_expression:
      return "b";
    case DW_CFA_expression:
    case DW_CFA_val_expression:
      return "ub";
    default:
      return std::nullopt;
  }
}

// Skips an instruction's operands, and returns by how many code units it advances.
u64 skip_operands(Cursor& cursor, u8 opcode) {
  const std::optional<std::string_view> operands = operands_of(opcode);
  if (!operands) cursor.fail();
  u64 advance = (opcode & 0xc0) == DW_CFA_advance_loc ? opcode & 0x3f : 0;
  for (const char operand : operands.value_or("")) {
    if (operand == 'b') {
      cursor.skip(cursor.read_uleb());
    } else if (operand == 'u' || operand == 's') {
      cursor.read_uleb();
    } else {
      std::ranges::copy(cursor.take(operand - '0'), reinterpret_cast<u8*>(&advance));
    }
  }
  return advance;
}

u64 start_of(const Fde& fde) { return fde.code.begin; }

class SectionParser {
 public:
  SectionParser(const EhFrame& section, Range code, size_t word_size)
      : section_(section.bytes),
        code_(code),
        section_address_(section.address),
        word_size_(word_size) {}

  std::vector<Fde> read() {
    std::array<u8, EI_NIDENT> identity{};
    identity[EI_CLASS] = word_size_ == 4 ? ELFCLASS32 : ELFCLASS64;
    identity[EI_DATA] = ELFDATA2LSB;
    // libdw reads a few bytes beyond a damaged entry's end, so it gets a copy with room.
    Buffer padded(section_.begin(), section_.end());
    padded.resize(padded.size() + 32);
    section_ = Bytes(padded).first(section_.size());
    Elf_Data data{};
    data.d_buf = padded.data();
    data.d_size = section_.size();

    std::vector<Fde> fdes;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next = 0;
         dwarf_next_cfi(identity.data(), &data, true, offset, &next, &entry) == 0; offset = next) {
      if (dwarf_cfi_cie_p(&entry)) {
        add_cie(offset, entry.cie);
      } else if (std::optional<Fde> fde = read_fde(entry.fde)) {
        fdes.push_back(std::move(*fde));
      }
    }
    std::ranges::stable_sort(fdes, {}, start_of);
    fdes.erase(std::ranges::unique(fdes, &Range::overlaps, &Fde::code).begin(), fdes.end());
    return fdes;
  }

 private:
  struct ParsedCie {
    Cie rules;
    u8 pointer_encoding = DW_EH_PE_absptr;
    bool has_augmentation_data = false;
  };

  static Cursor between(const u8* begin, const u8* end) {
    return Cursor({begin, std::max(begin, end)});
  }

  u64 read_number(Cursor& cursor, u8 encoding) const {
    switch (encoding & 0x0f) {
      case DW_EH_PE_absptr:
        return word_size_ == 4 ? cursor.read<u32>() : cursor.read<u64>();
      case DW_EH_PE_uleb128:
        return cursor.read_uleb();
      case DW_EH_PE_sleb128:
        return cursor.read_sleb();
      case DW_EH_PE_udata2:
        return cursor.read<u16>();
      case DW_EH_PE_sdata2:
        return i64{cursor.read<int16_t>()};
      case DW_EH_PE_udata4:
        return cursor.read<u32>();
      case DW_EH_PE_sdata4:
        return i64{cursor.read<i32>()};
      case DW_EH_PE_udata8:
      case DW_EH_PE_sdata8:
        return cursor.read<u64>();
      default:
        cursor.fail();
        return 0;
    }
  }

  // A pointer into the code, as an offset from its start.
  u64 read_code_offset(Cursor& cursor, u8 encoding) const {
    const u64 here = section_address_ + (cursor.rest().data() - section_.data());
    const u64 value = read_number(cursor, encoding);
    const u8 base = encoding & 0xf0;
    if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) cursor.fail();
    const u64 offset = value + (base == DW_EH_PE_pcrel ? here : 0) - code_.begin;
    return word_size_ == 4 ? static_cast<u32>(offset) : offset;
  }

  // Copies instructions without their padding, and makes each DW_CFA_set_loc relative.
  Buffer copy_instructions(Cursor& cursor, const ParsedCie& cie, u64 location) const {
    Buffer out;
    while (cursor.remaining() > 0) {
      const Bytes start = cursor.rest();
      const u8 opcode = cursor.read<u8>();
      if (opcode == DW_CFA_set_loc) {
        const u64 target = read_code_offset(cursor, cie.pointer_encoding);
        if (target < location || target > code_.size()) cursor.fail();
        out.push_back(DW_CFA_advance_loc4);
        append<u32>(out, (target - std::exchange(location, target)) / cie.rules.code_alignment);
      } else if (opcode != DW_CFA_nop) {
        location += skip_operands(cursor, opcode) * cie.rules.code_alignment;
        append_bytes(out, start.first(start.size() - cursor.remaining()));
      }
    }
    return out;
  }

  void add_cie(Dwarf_Off offset, const Dwarf_CIE& entry) {
    const std::string_view letters = entry.augmentation;
    ParsedCie cie{{entry.code_alignment_factor,
                   entry.data_alignment_factor,
                   entry.return_address_register,
                   false,
                   {}}};
    cie.has_augmentation_data = letters.starts_with('z');
    if ((!letters.empty() && !cie.has_augmentation_data) || entry.code_alignment_factor == 0 ||
        entry.return_address_register > UINT8_MAX) {
      return;
    }
    Cursor data(cie.has_augmentation_data
                    ? Bytes(entry.augmentation_data, entry.augmentation_data_size)
                    : Bytes{});
    for (const char letter : letters) {
      if (letter == 'R') cie.pointer_encoding = data.read<u8>();
      if (letter == 'L') data.skip(1);
      if (letter == 'P') read_number(data, data.read<u8>());
      if (letter == 'S') cie.rules.is_signal_frame = true;
    }
    Cursor instructions = between(entry.initial_instructions, entry.initial_instructions_end);
    cie.rules.instructions = copy_instructions(instructions, cie, 0);
    // Each FDE gets a copy of these, and real ones are a few bytes.
    constexpr size_t kMaxInitialSize = 256;
    if (data.ok() && instructions.ok() && cie.rules.instructions.size() <= kMaxInitialSize) {
      cies_.emplace(offset, std::move(cie));
    }
  }

  std::optional<Fde> read_fde(const Dwarf_FDE& entry) const {
    const auto found = cies_.find(entry.CIE_pointer);
    if (found == cies_.end()) return std::nullopt;
    const ParsedCie& cie = found->second;
    Cursor cursor = between(entry.start, entry.end);
    const u64 begin = read_code_offset(cursor, cie.pointer_encoding);
    Fde fde{cie.rules, Range::sized(begin, read_number(cursor, cie.pointer_encoding)), {}};
    if (cie.has_augmentation_data) cursor.skip(cursor.read_uleb());
    fde.instructions = copy_instructions(cursor, cie, begin);
    fde.code.intersect({0, code_.size()});
    return cursor.ok() && !fde.code.empty() ? std::optional(std::move(fde)) : std::nullopt;
  }

  Bytes section_;
  Range code_;
  u64 section_address_;
  size_t word_size_;
  std::map<Dwarf_Off, ParsedCie> cies_;
};

}  // namespace

const std::vector<Fde>& EhFrameReader::all_in(const EhFrame& shared) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = shared_.try_emplace(shared.bytes.data());
  if (is_new) entry->second = SectionParser(shared, Range::everything(), word_size_).read();
  return entry->second;
}

std::vector<Fde> EhFrameReader::read(const EhFrame& section, Range code) {
  if (section.bytes.empty()) return {};
  if (!section.is_shared) return SectionParser(section, code, word_size_).read();

  // A shared section may be another module's, so the FDE must have exactly the function's range.
  const std::vector<Fde>& all = all_in(section);
  const auto found = std::ranges::lower_bound(all, code.begin, {}, start_of);
  if (found == all.end() || found->code != code) return {};
  return {{found->cie, {0, code.size()}, found->instructions}};
}

}  // namespace jitinject::dwarf
