// Sorts the loads of dumps and maps by the processes whose code they are, and indexes them.
#pragma once

#include "jit/function_store.h"
#include "jit/sources.h"
#include "model/code_index.h"
#include "recording/recording.h"

namespace jitinject::jit {

// A file is indexed once, however many processes it describes. Its functions go into `functions`.
void add_loads(const Recording& recording, const std::vector<Source>& sources,
               FunctionStore& functions, model::CodeIndex& index);

// The loads of a dump or map taken by itself, with its own times. Its first function is `first`.
model::SpanIndex index_alone(const JitFile& file, model::FunctionId first);

// The machine that code was made for. `recorded` is the recording's, if there is one that says.
Target target_of(const JitFile& file, std::optional<Target> recorded);

}  // namespace jitinject::jit
