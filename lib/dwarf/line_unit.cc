// See DWARF 4, sections 6.2 (line numbers), 7.5 (units) and 7.20 (address ranges).
#include "dwarf/line_unit.h"

#include <dwarf.h>

#include <array>

#include "base/append.h"

namespace jitinject::dwarf {
namespace {

constexpr u16 kVersion = 4;
constexpr i64 kLineBase = -5;
constexpr u8 kLineRange = 14;
constexpr std::array<u8, 12> kOperandCounts{0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
constexpr u8 kOpcodeBase = kOperandCounts.size() + 1;

constexpr u8 kUnitCode = 1;
constexpr u8 kFunctionCode = 2;
// Within a unit's part of .debug_info and of .debug_aranges.
constexpr size_t kLineOffsetField = 12;
constexpr size_t kInfoOffsetField = 6;

// Appends a 32-bit length, to be filled in by close_length().
size_t open_length(Buffer& out) {
  append<u32>(out, 0);
  return out.size();
}
void close_length(Buffer& out, size_t start) {
  store<u32>(&out[start - sizeof(u32)], out.size() - start);
}

void append_extended(Buffer& out, u8 opcode, size_t operand_size) {
  out.insert(out.end(), {0, static_cast<u8>(1 + operand_size), opcode});
}

void append_line_header(Buffer& out, const std::vector<std::string_view>& files) {
  append<u16>(out, kVersion);
  const size_t header = open_length(out);
  // Instruction length, operations per instruction, and that every row is a statement.
  out.insert(out.end(), {1, 1, 1, static_cast<u8>(kLineBase), kLineRange, kOpcodeBase});
  append_bytes(out, kOperandCounts);
  out.push_back(0);  // no directories
  for (const std::string_view file : files) {
    append_c_string(out, file);
    out.insert(out.end(), {0, 0, 0});  // directory, time, size
  }
  out.push_back(0);
  close_length(out, header);
}

}  // namespace

u64 LineUnit::file_number(std::string_view file) {
  const auto [entry, is_new] =
      file_numbers_.emplace(file.empty() ? kNoFileName : file, files_.size() + 1);
  if (is_new) files_.push_back(entry->first);
  return entry->second;
}

void LineUnit::append_row(u64 address_advance, i64 line_advance) {
  if (line_advance < kLineBase || line_advance >= kLineBase + kLineRange) {
    program_.push_back(DW_LNS_advance_line);
    append_sleb(program_, std::exchange(line_advance, 0));
  }
  const u64 opcode = kOpcodeBase + (line_advance - kLineBase);
  if (opcode + (address_advance * kLineRange) > UINT8_MAX) {
    program_.push_back(DW_LNS_advance_pc);
    append_uleb(program_, std::exchange(address_advance, 0));
  }
  program_.push_back(opcode + (address_advance * kLineRange));
}

void LineUnit::add_function(std::string_view name, Range code, std::span<const SourceLine> rows) {
  code_.include(code);
  entries_.push_back(kFunctionCode);
  append_c_string(entries_, name);
  append_word(entries_, code.begin, word_size_);
  append<u32>(entries_, code.size());

  append_extended(program_, DW_LNE_set_address, word_size_);
  append_word(program_, code.begin + rows.front().offset, word_size_);
  SourceLine state{rows.front().offset, 1, {}};
  for (const SourceLine& row : rows) {
    const bool is_first = &row == rows.data();
    const bool same_file =
        !is_first && (row.file.data() == state.file.data() ? row.file.size() == state.file.size()
                                                           : row.file == state.file);
    // Runtimes give a row for each column, which we do not keep.
    if (same_file && row.line == state.line) continue;
    if (!same_file) {
      program_.push_back(DW_LNS_set_file);
      append_uleb(program_, file_number(row.file));
    }
    append_row(row.offset - state.offset, i64{row.line} - state.line);
    state = row;
  }
  program_.push_back(DW_LNS_advance_pc);
  append_uleb(program_, code.size() - state.offset);
  append_extended(program_, DW_LNE_end_sequence, 0);
}

LineUnit::Sections LineUnit::finish() const {
  Sections out;
  if (entries_.empty()) return out;

  const size_t line = open_length(out.line);
  append_line_header(out.line, files_);
  append_bytes(out.line, program_);
  close_length(out.line, line);

  const size_t info = open_length(out.info);
  append<u16>(out.info, kVersion);
  append<u32>(out.info, 0);  // the offset of its abbreviations
  append<u8>(out.info, word_size_);
  out.info.push_back(kUnitCode);
  append<u32>(out.info, 0);  // kLineOffsetField
  append_c_string(out.info, files_.front());
  append_word(out.info, code_.begin, word_size_);
  append<u32>(out.info, code_.size());
  append_bytes(out.info, entries_);
  out.info.push_back(0);
  close_length(out.info, info);

  const size_t aranges = open_length(out.aranges);
  append<u16>(out.aranges, 2);  // its own version
  append<u32>(out.aranges, 0);  // kInfoOffsetField
  out.aranges.insert(out.aranges.end(), {static_cast<u8>(word_size_), 0});
  pad_to(out.aranges, 2 * word_size_);
  for (const u64 word : {code_.begin, code_.size(), u64{0}, u64{0}})
    append_word(out.aranges, word, word_size_);
  close_length(out.aranges, aranges);
  return out;
}

void LineUnit::Sections::link(u32 line_offset, u32 info_offset) {
  if (info.empty()) return;
  store<u32>(&info[kLineOffsetField], line_offset);
  store<u32>(&aranges[kInfoOffsetField], info_offset);
}

Buffer LineUnit::abbreviations() {
  // clang-format off
  return {
      kUnitCode, DW_TAG_compile_unit, DW_CHILDREN_yes,
      DW_AT_stmt_list, DW_FORM_sec_offset,
      DW_AT_name, DW_FORM_string,
      DW_AT_low_pc, DW_FORM_addr,
      DW_AT_high_pc, DW_FORM_data4,
      0, 0,
      kFunctionCode, DW_TAG_subprogram, DW_CHILDREN_no,
      DW_AT_external, DW_FORM_flag_present,
      DW_AT_name, DW_FORM_string,
      DW_AT_low_pc, DW_FORM_addr,
      DW_AT_high_pc, DW_FORM_data4,
      0, 0,
      0,
  };
  // clang-format on
}

}  // namespace jitinject::dwarf
