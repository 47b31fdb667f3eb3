// A recording can have millions of processes and mappings, so these are small and own no text.
#pragma once

#include <optional>
#include <string_view>

#include "base/range.h"

namespace jitinject::model {

using ProcessId = u32;
using MappingId = u32;

// A place between two records, and the time that a record put there should have.
struct InsertionPoint {
  u64 position = 0;
  u64 recorded_time = 0;
};

constexpr std::string_view kMemfdPrefix = "/memfd:";

// The kernel adds " (deleted)" to the path of a file that has been unlinked.
inline std::string_view path_on_disk(std::string_view recorded) {
  constexpr std::string_view kDeleted = " (deleted)";
  return recorded.substr(0, recorded.size() - (recorded.ends_with(kDeleted) ? kDeleted.size() : 0));
}

struct Mapping {
  enum class Kind : u8 { kFile, kAnonymous, kJitImage };

  Range range;
  u64 file_offset = 0;
  u64 time = 0;
  std::string_view path;
  Bytes build_id;
  u64 device = 0;
  u64 inode = 0;
  u32 generation = 0;  // of the inode; 0 if not known
  Kind kind = Kind::kFile;
  bool executable = true;
  bool shared = false;
  bool is_synthesized = false;  // perf's note of what was already mapped
  bool is_program = false;      // the first file that its process mapped after an exec
  Range record;                 // its position in the recording

  // The kernel reports a mapping again whenever its protection changes.
  bool repeats(const Mapping& earlier) const {
    return path_on_disk(path) == path_on_disk(earlier.path) &&
           range.begin - file_offset == earlier.range.begin - earlier.file_offset;
  }
  // Whether this anonymous memory is a copy of that file's code, put in its place for huge pages.
  // A library may instead have been unloaded and its place taken by a JIT, so it needs that shape.
  bool is_moved_text_of(const Mapping& file) const {
    constexpr u64 kHugePage = 2 * kMiB;
    const bool is_huge = range.begin % kHugePage == 0 && range.end % kHugePage == 0;
    return kind == Kind::kAnonymous && executable && file.kind == Kind::kFile && file.executable &&
           range.begin >= file.range.begin && range.end <= file.range.end &&
           (file.is_program || is_huge);
  }
  // Some JITs write code through a second mapping of a file. No program is loaded that way.
  bool is_jit_memory() const { return executable && (kind == Kind::kAnonymous || shared); }
};

// One life of a pid: from a fork or an exec, up to the next. Its id is above its parent's.
struct Process {
  u32 pid = 0;
  bool has_children = false;
  bool sampled = false;
  bool has_exited = false;
  Range lifetime = Range::everything();
  std::optional<ProcessId> forked_from;
  std::optional<ProcessId> before_exec;
  InsertionPoint birth;  // right after the fork or exec, if it began with one
  std::string_view name;

  // A time of 0 is not known. Children that share its memory can load code after its end.
  bool can_have_loaded_at(u64 time) const { return time == 0 || time >= lifetime.begin; }
};

}  // namespace jitinject::model
