// See DWARF 4, sections 3.3.8 (inlined subroutines), 7.5 (units) and 7.20 (address ranges).
#include "dwarf/compile_unit.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/unit_length.h"

namespace jitinject::dwarf {
namespace {

constexpr u16 kUnitVersion = 4;
// Within a unit's part of .debug_info and of .debug_aranges.
constexpr size_t kLineOffsetField = 12;
constexpr size_t kInfoOffsetField = 6;

// The kinds of entry, as abbreviations() defines them.
enum class Entry : u8 { kUnit, kFunction, kNamedFunction, kDeclaredFunction, kAbstract, kInlined };

// Each kind has two abbreviations, because verifiers mind an empty list of children.
u8 abbreviation_of(Entry entry, bool has_children) {
  return (2 * static_cast<u8>(entry)) + 1 + has_children;
}

// Consecutive code of one inlined call. An entry for each spares us .debug_ranges.
struct CallRange {
  u32 call = 0;
  size_t depth = 0;  // from 1
  Range code;
};

// Each comes before those that lie within it.
std::vector<CallRange> call_ranges(Range code, const DebugInfo& info) {
  std::vector<CallRange> ranges;
  std::vector<size_t> open;  // outermost first
  std::vector<u32> chain;    // the same
  for (const SourceLine& row : info.rows) {
    chain.clear();
    for (u32 call = row.call; call != 0; call = info.calls[call - 1].caller) chain.push_back(call);
    std::ranges::reverse(chain);
    size_t shared = 0;
    while (shared < std::min(open.size(), chain.size()) &&
           ranges[open[shared]].call == chain[shared])
      ++shared;
    const u64 address = code.begin + row.offset;
    for (; open.size() > shared; open.pop_back()) ranges[open.back()].code.end = address;
    for (size_t level = shared; level < chain.size(); ++level) {
      open.push_back(ranges.size());
      ranges.push_back({chain[level], level + 1, {address, code.end}});
    }
  }
  return ranges;
}

}  // namespace

void CompileUnit::append_range(Range code) {
  append_word(info_, code.begin, word_size_);
  append<u32>(info_, code.size());
}

void CompileUnit::begin(std::string_view name) {
  open_length(info_);
  append<u16>(info_, kUnitVersion);
  append<u32>(info_, 0);  // the offset of its abbreviations
  append<u8>(info_, word_size_);
  info_.push_back(abbreviation_of(Entry::kUnit, true));
  append<u32>(info_, 0);  // kLineOffsetField
  append_c_string(info_, kProducer);
  append_c_string(info_, name.empty() ? kNoFileName : name);
  range_field_ = info_.size();
  append_range({});
}

// Without a linkage name, binutils would give an inlined function the name of the symbol.
void CompileUnit::add_abstract_function(const Declaration& declaration) {
  if (!abstract_entries_.try_emplace(&declaration, info_.size()).second) return;
  info_.push_back(abbreviation_of(Entry::kAbstract, false));
  append_c_string(info_, declaration.name);
  append_c_string(info_,
                  declaration.linkage_name.empty() ? declaration.name : declaration.linkage_name);
  append_uleb(info_, lines_.file_number(declaration.file));
  append_uleb(info_, declaration.line);
  append_uleb(info_, declaration.column);
  info_.push_back(declaration.is_third_party);
  info_.push_back(DW_INL_inlined);
}

// It also ends the children of the function.
void CompileUnit::add_inlined_calls(Range code, const DebugInfo& info) {
  const std::vector<CallRange> ranges = call_ranges(code, info);
  for (size_t i = 0; i < ranges.size(); ++i) {
    const InlinedCall& call = info.calls[ranges[i].call - 1];
    const size_t next_depth = i + 1 < ranges.size() ? ranges[i + 1].depth : 0;
    info_.push_back(abbreviation_of(Entry::kInlined, next_depth > ranges[i].depth));
    append<u32>(info_, abstract_entries_.at(call.function));
    append_range(ranges[i].code);
    append_uleb(info_, lines_.file_number(call.file));
    append_uleb(info_, call.line);
    append_uleb(info_, call.column);
    for (size_t depth = next_depth; depth < ranges[i].depth; ++depth) info_.push_back(0);
  }
}

// The linkage name is the symbol. perf takes a function of any other name for an inlined one.
void CompileUnit::add_function(std::string_view symbol, Range code, const DebugInfo& info) {
  if (info_.empty()) begin(info.rows.front().file);
  code_.include(code);
  lines_.add_sequence(code, info.rows);
  for (const InlinedCall& call : info.calls) add_abstract_function(*call.function);
  if (info.declaration) add_abstract_function(*info.declaration);

  const bool has_calls = std::ranges::any_of(info.rows, &SourceLine::call);
  Entry entry = info.name.empty() ? Entry::kFunction : Entry::kNamedFunction;
  if (info.declaration) entry = Entry::kDeclaredFunction;
  info_.push_back(abbreviation_of(entry, has_calls));
  if (entry == Entry::kNamedFunction) append_c_string(info_, info.name);
  if (info.declaration) append<u32>(info_, abstract_entries_.at(info.declaration));
  append_c_string(info_, symbol);
  append_range(code);
  if (has_calls) add_inlined_calls(code, info);
}

CompileUnit::Sections CompileUnit::finish() && {
  Sections out;
  if (info_.empty()) return out;
  out.line = lines_.finish();

  info_.push_back(0);
  close_length(info_, sizeof(u32));
  out.info = std::exchange(info_, {});
  append_range(code_);
  std::ranges::copy(info_, &out.info[range_field_]);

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

void CompileUnit::Sections::link(u32 line_offset, u32 info_offset) {
  if (info.empty()) return;
  store<u32>(&info[kLineOffsetField], line_offset);
  store<u32>(&aranges[kInfoOffsetField], info_offset);
}

Buffer CompileUnit::abbreviations() {
  const Buffer name{DW_AT_name, DW_FORM_string};
  const Buffer linkage_name{DW_AT_linkage_name, DW_FORM_string};
  const Buffer origin{DW_AT_abstract_origin, DW_FORM_ref4};
  const Buffer external{DW_AT_external, DW_FORM_flag_present};
  const Buffer range{DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4};
  const Buffer declaration{DW_AT_decl_file,   DW_FORM_udata, DW_AT_decl_line,  DW_FORM_udata,
                           DW_AT_decl_column, DW_FORM_udata, DW_AT_artificial, DW_FORM_flag};
  const Buffer call{DW_AT_call_file, DW_FORM_udata,     DW_AT_call_line,
                    DW_FORM_udata,   DW_AT_call_column, DW_FORM_udata};
  Buffer out;
  const auto define = [&](Entry entry, u8 tag, std::initializer_list<Buffer> attributes) {
    for (const bool has_children : {false, true}) {
      out.push_back(abbreviation_of(entry, has_children));
      out.push_back(tag);
      out.push_back(has_children);
      for (const Buffer& some : attributes) append_bytes(out, some);
      append<u16>(out, 0);
    }
  };
  define(Entry::kUnit, DW_TAG_compile_unit,
         {{DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_producer, DW_FORM_string}, name, range});
  define(Entry::kFunction, DW_TAG_subprogram, {external, name, range});
  define(Entry::kNamedFunction, DW_TAG_subprogram, {external, name, linkage_name, range});
  // binutils takes the last name that it meets, so the origin comes before the symbol.
  define(Entry::kDeclaredFunction, DW_TAG_subprogram, {external, origin, linkage_name, range});
  define(Entry::kAbstract, DW_TAG_subprogram,
         {name, linkage_name, declaration, {DW_AT_inline, DW_FORM_data1}});
  define(Entry::kInlined, DW_TAG_inlined_subroutine, {origin, range, call});
  out.push_back(0);
  return out;
}

}  // namespace jitinject::dwarf
