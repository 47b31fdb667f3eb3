// The fields in tracepoints' raw data. trace-cmd.dat.v6(5) describes the tracing data's layout.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace jitinject::perfdata {

// Holds any field's value, signed or not.
__extension__ using Integer = __int128;

struct Field {
  enum Kind : u8 { kUnsigned, kSigned, kPointer, kText, kArray };
  // A dynamic field holds only the place and size of its data.
  enum Place : u8 { kInline, kDynamic, kDynamicRelative };

  std::string name;
  u32 offset = 0;
  u32 size = 0;
  Kind kind = kUnsigned;
  Place place = kInline;

  bool is_number() const { return kind <= kPointer; }
  // Each gives nothing if the raw data is too short.
  std::optional<Integer> number(Bytes raw) const;
  std::optional<std::string> text(Bytes raw) const;
};

// Nothing if the tracing data does not describe the tracepoint with this id.
std::optional<std::vector<Field>> tracepoint_fields(Bytes tracing_data, u64 id);

}  // namespace jitinject::perfdata
