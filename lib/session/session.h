#pragma once

#include "debuginfo/provider.h"
#include "jit/code.h"
#include "unwind/unwinder.h"

namespace jitinject::session {

// Where a recording's files are looked for.
struct Options {
  jit::SourceOptions sources;
  dso::SearchOptions dsos;
  io::Trust trust;
  debuginfo::Options source_files;
  guests::Options wasm;
};

// Owns a recording and all that gives meaning to its addresses: its JIT code with its debug
// info, its DSOs, and the unwinder. The last two are made when first asked for, which must be
// outside of parallel work.
class Session {
 public:
  // Sessions that are given the same `dsos` read each DSO once. The dumps and maps of `earlier`
  // are read again only if they have changed.
  Session(std::shared_ptr<const recording::Recording> recording, const Options& options,
          Passes& passes, std::shared_ptr<dso::Dsos> dsos = std::make_shared<dso::Dsos>(),
          std::span<const jit::Source> earlier = {});
  // For a recording that differs from that of `earlier` only in what its samples hold.
  Session(std::shared_ptr<const recording::Recording> recording, const Session& earlier,
          Passes& passes);

  const recording::Recording& recording() const { return *recording_; }
  std::shared_ptr<const recording::Recording> shared_recording() const { return recording_; }
  const jit::FunctionStore& functions() const { return functions_; }
  const jit::Code& code() const { return code_; }
  const debuginfo::Provider& debug_info() const { return debug_info_; }
  const dso::SearchPaths& search_paths() const { return search_paths_; }
  const dso::DsosByMapping& dsos();
  // Null if stacks of the recording's machine cannot be unwound.
  unwind::Unwinder* unwinder();

  // Throws FileChanged if a file that was read may not have held what it first did.
  void require_unchanged() const;

 private:
  std::shared_ptr<const recording::Recording> recording_;
  dso::SearchPaths search_paths_;
  jit::FunctionStore functions_;
  jit::Code code_;
  debuginfo::Provider debug_info_;
  std::shared_ptr<dso::Dsos> all_dsos_;
  std::optional<dso::DsosByMapping> dsos_;
  std::unique_ptr<unwind::Unwinder> unwinder_;
};

}  // namespace jitinject::session
