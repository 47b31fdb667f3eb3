// The passes over the samples.
#pragma once

#include "inject/edits.h"
#include "inject/resolver.h"
#include "perfdata/writer.h"

namespace jitinject::inject {

// Resolves every sample, and writes nothing.
void survey(const recording::Recording& recording, Resolvers& resolvers, Passes& passes);

// Reads, resolves, edits, perhaps compresses, and writes each chunk once. Level 0 is no
// compression.
void rewrite(const recording::Recording& recording, Resolvers& resolvers,
             std::span<const Edit> edits, int compression_level, perfdata::Writer& writer,
             Passes& passes);

// After an uncompressed rewrite with the edits `written`, puts `edits` of the same sizes there.
void overwrite_edits(const io::File& file, u64 records_offset, std::span<const Edit> written,
                     std::span<const Edit> edits);

}  // namespace jitinject::inject
