#pragma once

#include "dso/search.h"
#include "jit/file_locator.h"
#include "recording/recording.h"

namespace jitinject::jit {

// One Source for each dump that a process announced, or that is named for it.
void find_jitdumps(const Recording& recording, const SourceOptions& options, FileLocator& locator,
                   std::vector<Source>& sources);

// Adds the perf maps. `sources` has the dumps, which tell of pids within containers.
void find_perf_maps(const Recording& recording, const SourceOptions& options, FileLocator& locator,
                    std::vector<Source>& sources);

// Returns the .cwasm files that the recording leads to. Each becomes a source for those of its
// functions that the dumps and maps in `sources` lack. Those have been parsed.
Cwasms find_cwasms(const Recording& recording, const SourceOptions& options,
                   const dso::SearchPaths& places, const FileLocator& locator,
                   std::vector<Source>& sources);

std::optional<u32> pid_in_map_name(const std::filesystem::path& path);

// The process that --dump or --map means. `pid_in_file` is what the file itself suggests.
model::ProcessId owner_of_named(const Recording& recording, const NamedSource& named,
                                std::optional<u32> pid_in_file, const std::vector<Source>& sources);

// For a file that only its name ties to a pid: pids come round again, and old files stay. Gives the
// source to the last life of its pid that had JIT memory under any of its functions. If none had,
// sets it aside.
void assign_by_addresses(const model::Processes& processes, Source& source);

// Of a pid's lives, the last that had JIT memory, or else the last.
model::ProcessId likeliest_jit_life(const model::Processes& processes, u32 pid);

// Whether an earlier injection has already given this pid an image.
bool was_injected(const model::Processes& processes, u32 pid);

}  // namespace jitinject::jit
