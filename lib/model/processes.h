// Who ran, and what each had mapped, at any time of the recording.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "model/fork_tree.h"

namespace jitinject::model {

// What is mapped at an address at a time.
struct MappingCover {
  const Mapping* mapping = nullptr;
  const Mapping* newest_file = nullptr;  // even if anonymous memory has replaced it
  bool ever_anonymous = false;           // in the process that mapped that file, or below it
  Range addresses = Range::everything();
  Range times = Range::everything();

  // The mapping that says what code is here: the file's, if its text was moved.
  const Mapping* of_code() const {
    return newest_file && mapping->is_moved_text_of(*newest_file) ? newest_file : mapping;
  }
};

class Processes {
 public:
  // `births` is how many forks and execs will come.
  explicit Processes(std::vector<Mapping> mappings = {}, size_t births = 0);
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;

  // Events come in time order. Names must outlive this object.
  void fork(u32 pid, u32 parent_pid, u64 time, InsertionPoint anchor);
  void exec(u32 pid, u64 time, InsertionPoint anchor);
  void note_existing(u32 pid, InsertionPoint anchor);
  void rename(u32 pid, std::string_view name);
  void map(u32 pid, MappingId mapping);
  void exit(u32 pid);
  // After the last event. `sample_times` is by pid.
  void freeze(const std::map<u32, Range>& sample_times);

  std::span<const Process> all() const { return processes_; }
  const Process& operator[](ProcessId id) const { return processes_[id]; }
  const ForkTree& forks() const { return forks_; }
  // In time order.
  std::span<const ProcessId> lives_of(u32 pid) const;
  std::optional<ProcessId> find(u32 pid, u64 time) const;
  // Each place at which perf starts this process afresh. Empty if no record does.
  std::vector<InsertionPoint> births_of(ProcessId id) const;

  std::span<const Mapping> mappings() const { return mappings_; }
  MappingId id_of(const Mapping& mapping) const { return &mapping - mappings_.data(); }
  // Those that it made itself, in time order.
  std::span<const MappingId> mappings_of(ProcessId id) const { return memory_of(id).mappings; }
  // A forked child has what its parent had at the fork.
  MappingCover mapping_at(ProcessId id, u64 address, u64 time) const;

  template <class Predicate>
  bool has_mapping(ProcessId id, const Predicate& matches) const {
    return std::ranges::any_of(mappings_of(id),
                               [&](MappingId mapping) { return matches(mappings_[mapping]); });
  }

 private:
  struct Memory {
    std::vector<MappingId> mappings;
    SpanIndex files;
    SpanIndex anonymous;
    bool has_program = false;
  };
  struct Held {
    const Span* span = nullptr;
    ProcessId by = 0;
  };

  ProcessId current(u32 pid);
  ProcessId begin_life(u32 pid, u64 time);
  void note_samples(const std::map<u32, Range>& sample_times);
  const Memory& memory_of(ProcessId id) const { return memories_[id] ? *memories_[id] : empty_; }
  Held newest(SpanIndex Memory::* kind, const ForkTree::Holdings& holdings, ProcessId id,
              u64 address, u64 time, MappingCover& result) const;
  bool was_ever_anonymous(ProcessId id, ProcessId highest, u64 address, Range& addresses) const;

  std::vector<Process> processes_;
  std::vector<Mapping> mappings_;
  std::vector<std::unique_ptr<Memory>> memories_;  // null for a process that mapped nothing
  Memory empty_;
  std::multimap<ProcessId, InsertionPoint> notes_of_existing_;
  std::unordered_map<u32, ProcessId> current_lives_;  // until freeze()

  std::vector<ProcessId> by_pid_;
  ForkTree forks_;
  ForkTree::Holdings files_at_forks_;
  ForkTree::Holdings anonymous_at_forks_;
  ForkTree::Holdings anonymous_ever_;
};

}  // namespace jitinject::model
