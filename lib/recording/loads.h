// Sorts the loads of dumps and maps by the processes whose code they are, and indexes them.
#pragma once

#include "model/code_index.h"
#include "recording/library.h"
#include "recording/recording.h"
#include "recording/sources.h"

namespace jitinject::recording {

struct OwnedLoads {
  std::vector<model::ProcessId> owners;
  model::CodeIndex::Origin origin = {};
  model::CodeSet set;
};

// A file is indexed once, however many processes it describes. Its functions go into `library`.
std::vector<OwnedLoads> index_loads(const Recording& recording, const std::vector<Source>& sources,
                                    Library& library);

// The loads of a dump or map taken by itself, with its own times. Its first function is `first`.
model::SpanIndex index_alone(const SourceFile& file, model::FunctionId first);

// The machine that code was made for. `recorded` is the recording's, if there is one that says.
Target target_of(const SourceFile& file, std::optional<Target> recorded);

}  // namespace jitinject::recording
