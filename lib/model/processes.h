// Who ran, and what each had mapped, at any time of the recording.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/span_index.h"

namespace jitinject::model {

using ProcessId = u32;
using MappingId = u32;

// A place between two records, and the time that a record put there should have.
struct Anchor {
  u64 position = 0;
  u64 recorded_time = 0;
};

struct Mapping {
  enum class Kind : u8 { kFile, kAnonymous, kJitImage };

  Range range;
  u64 file_offset = 0;
  u64 time = 0;
  std::string path;
  Buffer build_id;
  u64 device = 0;
  u64 inode = 0;
  Kind kind = Kind::kFile;
  bool executable = true;
  bool shared = false;
  Range record;  // its position in the recording

  static Kind kind_of(std::string_view path, Bytes build_id);
  // The kernel reports a mapping again whenever its protection changes.
  bool repeats(const Mapping& earlier) const;
};

// The last bytes of every build id that we make, by which we know our images under any name.
constexpr std::string_view kBuildIdSignature = "JITi";

// One life of a pid: from a fork or an exec, up to the next.
struct Process {
  u32 pid = 0;
  Range lifetime = Range::everything();
  std::optional<ProcessId> forked_from;
  std::optional<ProcessId> before_exec;
  bool has_children = false;
  bool sampled = false;
  std::string name;
  // Each place at which perf starts this process afresh. Empty if no record does.
  std::vector<Anchor> births;
  std::vector<MappingId> mappings;
  SpanIndex files;
  SpanIndex anonymous;
};

// What is mapped at an address at a time.
struct MappingCover {
  const Mapping* mapping = nullptr;
  const Mapping* newest_file = nullptr;  // even if anonymous memory has replaced it
  bool ever_anonymous = false;
  Range addresses = Range::everything();
  Range times = Range::everything();
};

class Processes {
 public:
  // Events come in time order, then freeze().
  void fork(u32 pid, u32 parent_pid, u64 time, Anchor anchor);
  void exec(u32 pid, u64 time, Anchor anchor);
  void note_existing(u32 pid, Anchor anchor);
  void rename(u32 pid, std::string name);
  void map(u32 pid, Mapping mapping);
  void note_samples(u32 pid, Range times);
  void freeze();

  std::span<const Process> all() const { return processes_; }
  const Process& operator[](ProcessId id) const { return processes_[id]; }
  std::span<const Mapping> mappings() const { return mappings_; }
  // In time order.
  std::span<const ProcessId> lives_of(u32 pid) const;
  std::optional<ProcessId> find(u32 pid, u64 time) const;

  // A forked child has what its parent had at the fork.
  MappingCover mapping_at(ProcessId id, u64 address, u64 time) const;

  template <class Predicate>
  bool has_mapping(ProcessId id, const Predicate& matches) const {
    return std::ranges::any_of(processes_[id].mappings,
                               [&](MappingId mapping) { return matches(mappings_[mapping]); });
  }

 private:
  ProcessId current(u32 pid);
  ProcessId begin_life(u32 pid, u64 time);

  std::vector<Process> processes_;
  std::vector<Mapping> mappings_;
  std::unordered_map<u32, std::vector<ProcessId>> lives_;
};

}  // namespace jitinject::model
