#pragma once

#include "dso/search.h"
#include "jit/function_store.h"
#include "jit/sources.h"
#include "model/code_index.h"
#include "recording/recording.h"

namespace jitinject::jit {

// All the JIT code of a recording. Nothing in it changes once it is made.
class Code {
 public:
  // Finds and parses the jitdumps and perf maps, and indexes their loads. Functions go into
  // `functions`. The files of `earlier` are parsed again only if they have changed.
  Code(const Recording& recording, const SourceOptions& options, const dso::SearchPaths& places,
       std::span<const Source> earlier, FunctionStore& functions, Passes& passes);
  // For a recording that differs from that of `earlier` only in what its samples hold.
  Code(const Recording& recording, const Code& earlier, FunctionStore& functions, Passes& passes);

  const Recording& recording() const { return recording_; }
  const std::vector<Source>& sources() const { return sources_; }
  const std::vector<std::filesystem::path>& folders() const { return folders_; }
  const Cwasms& cwasms() const { return cwasms_; }
  const model::CodeIndex& index() const { return index_; }

  // Whose code a sample of this pid and time runs. The scan has seen the sample.
  model::ProcessId process_of(u32 pid, u64 time) const;
  // The process that samples without a pid are taken to be from: the only one with JIT code.
  std::optional<model::ProcessId> sole_jit_process() const { return sole_jit_process_; }

  // Whether it, or a process that it was forked from, has any.
  bool has_code(model::ProcessId id) const { return has_code_[id]; }

  // The machine that recorded: as the recording says, or else as its dumps do, or else this one.
  Target target() const;
  // Clears the bits of a return address that hold Arm's pointer authentication code.
  u64 pointer_mask() const;

 private:
  void index_loads(FunctionStore& functions);

  const Recording& recording_;
  std::vector<Source> sources_;
  std::vector<std::filesystem::path> folders_;
  Cwasms cwasms_;
  model::CodeIndex index_;
  std::vector<bool> has_code_;  // by ProcessId
  std::optional<model::ProcessId> sole_jit_process_;
};

}  // namespace jitinject::jit
