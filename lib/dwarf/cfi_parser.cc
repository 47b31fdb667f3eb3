// The format is in the Linux Standard Base, "Exception Frames", and DWARF 5, section 6.4.
#include "dwarf/cfi_parser.h"

#include <dwarf.h>
#include <elf.h>
#include <elfutils/libdw.h>

#include <algorithm>

#include "base/append.h"
#include "base/limits.h"

namespace jitinject::dwarf {
namespace {

// Each instruction's operands: r is a register's number, u and s are other LEB128s, b is a block,
// and a digit an integer of that size.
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
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_def_cfa_register:
      return "r";
    case DW_CFA_offset:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_GNU_args_size:
      return "u";
    case DW_CFA_def_cfa_offset_sf:
      return "s";
    case DW_CFA_register:
      return "rr";
    case DW_CFA_offset_extended:
    case DW_CFA_def_cfa:
    case DW_CFA_val_offset:
    case DW_CFA_GNU_negative_offset_extended:
      return "ru";
    case DW_CFA_offset_extended_sf:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_val_offset_sf:
      return "rs";
    case DW_CFA_def_cfa_expression:
      return "b";
    case DW_CFA_expression:
    case DW_CFA_val_expression:
      return "rb";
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
    } else if (operand == 'r') {
      if (cursor.read_uleb() >= limits::kCfiRegisters) cursor.fail();
    } else if (operand == 'u' || operand == 's') {
      cursor.read_uleb();
    } else {
      std::ranges::copy(cursor.take(operand - '0'), reinterpret_cast<u8*>(&advance));
    }
  }
  return advance;
}

Cursor between(const u8* begin, const u8* end) { return Cursor({begin, std::max(begin, end)}); }

}  // namespace

struct CfiParser::Entry {
  Dwarf_CFI_Entry fields{};
  Dwarf_Off next = 0;

  bool is_cie() const { return dwarf_cfi_cie_p(&fields); }
};

std::optional<CfiParser::Entry> CfiParser::entry_at(u64 offset) const {
  if (offset >= section_.bytes.size()) return std::nullopt;
  std::array<u8, EI_NIDENT> identity{};
  identity[EI_CLASS] = word_size_ == 4 ? ELFCLASS32 : ELFCLASS64;
  identity[EI_DATA] = ELFDATA2LSB;
  Elf_Data data{};
  data.d_buf = const_cast<u8*>(section_.bytes.data());
  data.d_size = section_.bytes.size();
  Entry entry;
  const int status = dwarf_next_cfi(identity.data(), &data, !section_.is_debug_frame, offset,
                                    &entry.next, &entry.fields);
  return status == 0 ? std::optional(entry) : std::nullopt;
}

u64 CfiParser::read_number(Cursor& cursor, u8 encoding) const {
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
u64 CfiParser::read_code_offset(Cursor& cursor, u8 encoding) const {
  const u64 here = section_.address + (cursor.rest().data() - section_.bytes.data());
  const u64 value = read_number(cursor, encoding);
  const u8 base = encoding & 0xf0;
  if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) cursor.fail();
  const u64 offset = value + (base == DW_EH_PE_pcrel ? here : 0) - code_.begin;
  return word_size_ == 4 ? static_cast<u32>(offset) : offset;
}

// Copies instructions without their padding, and makes each DW_CFA_set_loc relative.
Buffer CfiParser::copy_instructions(Cursor& cursor, const ParsedCie& cie, u64 location) const {
  Buffer out;
  out.reserve(cursor.remaining());
  u64 remembered = 0;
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
    if (opcode == DW_CFA_restore_state && remembered > 0) --remembered;
    if (opcode == DW_CFA_remember_state && ++remembered > limits::kRememberedRows) cursor.fail();
  }
  return out;
}

std::optional<CfiParser::ParsedCie> CfiParser::read_cie(u64 offset) const {
  // Each FDE gets a copy of the instructions, and real ones are a few bytes.
  constexpr size_t kMaxInitialSize = 256;
  constexpr size_t kMaxEntrySize = 2 * kMaxInitialSize;
  const std::optional<Entry> entry = entry_at(offset);
  if (!entry || !entry->is_cie() || entry->next - offset > kMaxEntrySize) return std::nullopt;
  const Dwarf_CIE& fields = entry->fields.cie;
  const std::string_view letters = fields.augmentation;
  ParsedCie cie{.rules = {fields.code_alignment_factor,
                          fields.data_alignment_factor,
                          fields.return_address_register,
                          false,
                          {}},
                .pointer_encoding = DW_EH_PE_absptr,
                .has_augmentation_data = letters.starts_with('z')};
  // In .debug_frame, assemblers mark a signal frame with no 'z' before it.
  const bool is_known = cie.has_augmentation_data || letters.empty() || letters == "S";
  if (!is_known || cie.rules.code_alignment == 0 || cie.rules.return_register > UINT8_MAX)
    return std::nullopt;
  Cursor data(cie.has_augmentation_data
                  ? Bytes(fields.augmentation_data, fields.augmentation_data_size)
                  : Bytes{});
  for (const char letter : letters) {
    if (letter == 'R') cie.pointer_encoding = data.read<u8>();
    if (letter == 'L') data.skip(1);
    if (letter == 'P') read_number(data, data.read<u8>());
    if (letter == 'S') cie.rules.is_signal_frame = true;
  }
  Cursor instructions = between(fields.initial_instructions, fields.initial_instructions_end);
  cie.rules.instructions = copy_instructions(instructions, cie, 0);
  if (!data.ok() || !instructions.ok() || cie.rules.instructions.size() > kMaxInitialSize)
    return std::nullopt;
  return cie;
}

std::optional<Fde> CfiParser::read_fde(const Entry& entry) {
  if (entry.is_cie()) return std::nullopt;
  const Dwarf_FDE& fields = entry.fields.fde;
  const auto [known, is_new] = cies_.try_emplace(fields.CIE_pointer);
  std::optional<ParsedCie>& cie = known->second;
  if (is_new) cie = read_cie(fields.CIE_pointer);
  if (!cie) return std::nullopt;
  Cursor cursor = between(fields.start, fields.end);
  const u64 begin = read_code_offset(cursor, cie->pointer_encoding);
  Fde fde{cie->rules, Range::sized(begin, read_number(cursor, cie->pointer_encoding)), {}};
  if (cie->has_augmentation_data) cursor.skip(cursor.read_uleb());
  fde.instructions = copy_instructions(cursor, *cie, begin);
  fde.code.intersect({0, code_.size()});
  return cursor.ok() && !fde.code.empty() ? std::optional(std::move(fde)) : std::nullopt;
}

std::optional<Fde> CfiParser::fde_at(u64 offset) {
  const std::optional<Entry> entry = entry_at(offset);
  return entry ? read_fde(*entry) : std::nullopt;
}

void CfiParser::for_each_fde(const std::function<void(u64 offset, Fde fde)>& visit) {
  u64 offset = 0;
  while (const std::optional<Entry> entry = entry_at(offset)) {
    if (std::optional<Fde> fde = read_fde(*entry)) visit(offset, std::move(*fde));
    offset = entry->next;
  }
}

}  // namespace jitinject::dwarf
