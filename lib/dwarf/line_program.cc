#include "dwarf/line_program.h"

#include <dwarf.h>

#include <array>
#include <utility>

#include "dwarf/unit_length.h"

namespace jitinject::dwarf {
namespace {

constexpr u16 kLineVersion = 4;
constexpr i64 kLineBase = -5;
constexpr u8 kLineRange = 14;
constexpr std::array<u8, 12> kOperandCounts{0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
constexpr u8 kOpcodeBase = kOperandCounts.size() + 1;

void append_extended(Buffer& out, u8 opcode, size_t operand_size) {
  out.insert(out.end(), {0, static_cast<u8>(1 + operand_size), opcode});
}

void append_line_header(Buffer& out, const std::vector<std::string_view>& files) {
  append<u16>(out, kLineVersion);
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

u64 LineProgram::file_number(std::string_view file) {
  const auto [entry, is_new] =
      file_numbers_.emplace(file.empty() ? kNoFileName : file, files_.size() + 1);
  if (is_new) files_.push_back(entry->first);
  return entry->second;
}

void LineProgram::append_row(u64 address_advance, i64 line_advance) {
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

void LineProgram::add_sequence(Range code, std::span<const SourceLine> rows) {
  append_extended(program_, DW_LNE_set_address, word_size_);
  append_word(program_, code.begin + rows.front().offset, word_size_);
  SourceLine state{rows.front().offset, 1, {}};
  for (const SourceLine& row : rows) {
    const bool is_first = &row == rows.data();
    const bool same_file = !is_first && is_same_text(row.file, state.file);
    // Each inlined call begins with a row, where debuggers look for its first line.
    if (same_file && row.line == state.line && row.column == state.column && row.call == state.call)
      continue;
    if (row.column != state.column) {
      program_.push_back(DW_LNS_set_column);
      append_uleb(program_, row.column);
    }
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

Buffer LineProgram::finish() const {
  Buffer out;
  const size_t start = open_length(out);
  append_line_header(out, files_);
  append_bytes(out, program_);
  close_length(out, start);
  return out;
}

}  // namespace jitinject::dwarf
