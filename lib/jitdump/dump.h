#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/big_array.h"
#include "base/debug_data.h"
#include "base/range.h"
#include "base/string_pool.h"
#include "jitdump/agent_records.h"

namespace jitinject::jitdump {

struct Header {
  u32 size = 0;
  u32 machine = 0;
  u32 pad = 0;
  u32 pid = 0;
  u64 time = 0;
  bool claims_cycles = false;
  bool swapped = false;

  bool is_from_our_agent() const { return pad >> 16 == kAgentMark && !swapped; }
  // A later version's lines can still be read.
  bool has_known_additions() const {
    return is_from_our_agent() && (pad & 0xffff) == kAgentVersion;
  }
};

bool has_magic(Bytes start);
// Throws Error, blaming `name`, if these are not the first bytes of a dump.
Header read_header(Bytes dump, const std::string& name);

// Code at an address from a time on: a LOAD, or a MOVE, which shares its LOAD's records. Or a
// method in a table of our agent's, whose code is the interpreter's.
struct CodeLoad {
  u64 address;
  u64 time;
  u64 record;  // the offset of the LOAD, or of the table's entry
  u32 size;
  u32 pid;
  u32 lines : 30;  // index of its DEBUG_INFO plus 1, or 0
  u32 is_interpreted : 1;
  // Only then can its name have a line number. It spares a look at each name of a large dump.
  u32 name_ends_in_digit : 1;
  u32 unwind;  // as `lines`, for its UNWINDING_INFO
};

struct Health {
  u64 damaged_bytes = 0;  // skipped to reach further records
  u64 cut_bytes = 0;      // after the last whole record
  u64 oversized_loads = 0;
};

// A function's content, as views into the dump.
struct Contents {
  std::string_view name;
  Bytes code;
  u64 original_address = 0;  // what its lines and unwind data are relative to
  EhFrame eh_frame;
  Bytes line_entries;
};

// Every sound load of a dump. It holds offsets, and reads contents only when asked.
class Dump {
 public:
  // `done_with` hears of each stretch that has been parsed.
  Dump(Bytes bytes, const Header& header, const std::function<void(Range)>& done_with);

  const Header& header() const { return header_; }
  const Health& health() const { return health_; }
  bool has_lines() const { return has_lines_; }
  std::span<const CodeLoad> loads() const { return loads_; }
  bool has_moves() const { return !origins_.empty(); }
  // For a MOVE, the index of its LOAD. Otherwise `load`.
  u32 origin_of(u32 load) const { return has_moves() ? origins_[load] : load; }
  // From the earliest load's time to the latest's.
  Range times() const { return times_; }

  // About the size of the unwind data that an image of all loads needs.
  u64 unwind_bytes() const { return unwind_bytes_; }

  // What the runtime seems to have added to the addresses of its lines.
  u64 detected_line_bias() const { return line_bias_; }

  // Nothing if the file no longer holds what it did.
  std::optional<Contents> contents(const CodeLoad& load) const;
  // Replaces `rows` with the load's lines, in address order and within its code. Several may have
  // one address. Their column is the entry's discriminator, which only some runtimes use for that.
  void read_lines(const CodeLoad& load, u64 bias, std::vector<SourceLine>& rows) const;
  // Empty unless the dump is our agent's. A row's column is then the number of its call.
  Inlining inlining(const CodeLoad& load) const;

 private:
  struct Part;
  Part parse_zone(u64 start, u64 zone_end) const;
  void join(std::vector<Part>& parts);
  void attach_lines(const std::vector<Part>& parts);
  void share_unwind_records();
  void follow_moves();
  std::optional<Record> annex(const std::vector<u64>& offsets, u32 number, u32 id) const;
  std::optional<Inlining::Method> interpreted_method(const CodeLoad& load) const;

  Header header_;
  Fields fields_;
  BigArray<CodeLoad> loads_;
  std::vector<u32> origins_;
  mutable StringPool paths_;  // of source files, where the dump has them in another form
  std::vector<u64> line_records_;
  std::vector<u64> unwind_records_;
  Health health_;
  Range times_;
  u64 unwind_bytes_ = 0;
  u64 line_bias_ = 0;
  bool has_lines_ = false;
};

}  // namespace jitinject::jitdump
