// Recognises whole records, and finds the next one after damage.
#pragma once

#include <optional>

#include "base/debug_data.h"
#include "base/range.h"
#include "jitdump/format.h"

namespace jitinject::jitdump {

struct Record {
  u32 id = 0;
  u64 offset = 0;
  Fields fields;  // the record alone
  // Its sizes confirm one another, which damage hardly ever leaves true.
  bool is_certain = false;

  u64 end() const { return offset + fields.bytes.size(); }
  u64 time() const { return fields.u64_at(8); }

  // Of a LOAD or a MOVE
  u32 pid() const { return fields.u32_at(16); }
  u64 code_address() const { return fields.u64_at(id == kMove ? 40 : 32); }
  u64 code_size() const { return fields.u64_at(id == kMove ? 48 : 40); }
  u64 code_index() const { return fields.u64_at(id == kMove ? 56 : 48); }
  u64 moved_from() const { return fields.u64_at(32); }

  // Of a LOAD
  std::string_view name() const { return text_to_nul(fields.bytes.subspan(kLoadSize)); }
  Bytes code() const;

  // Of a DEBUG_INFO
  u64 described_address() const { return fields.u64_at(16); }
  u64 line_count() const { return fields.u64_at(24); }

  // Of an UNWINDING_INFO
  u64 eh_frame_size() const { return fields.u64_at(16) - fields.u64_at(24); }
  // `code` is the function that the record comes with.
  EhFrame eh_frame(Range code) const;
};

// The record at `offset`, if one whose sizes add up is there.
std::optional<Record> record_at(const Fields& dump, u64 offset);

// The first offset from `begin` up to `end` at which records are sure to start.
std::optional<u64> find_record(const Fields& dump, u64 begin, u64 end);

// Fills `rows` with the entries of a DEBUG_INFO record as they are written, in address order.
// `code` is where its entries put the function. The last may lie just after it.
void read_line_table(const Record& record, std::string_view function_name, Range code,
                     std::vector<SourceLine>& rows);

}  // namespace jitinject::jitdump
