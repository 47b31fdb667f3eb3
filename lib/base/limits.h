// What an input may ask of us. docs/limits.md gives the reasons; keep the two in step.
#pragma once

#include "base/bytes.h"

namespace jitinject::limits {

constexpr u64 kNameSize = 1 * kMiB;
constexpr long kConfinedTime = 100'000;  // microseconds of CPU time to demangle one name
constexpr u64 kConfinedFailures = 20;
constexpr u64 kFunctionSize = 256 * kMiB;
constexpr u64 kCopiesOfMovedFunction = 64 * kKiB;
constexpr u64 kImageCodeSize = 1536 * kMiB;
constexpr u64 kLoads = u64{1} << 31;
constexpr u64 kBirths = u64{1} << 25;  // forks and execs
constexpr u64 kCfiRegisters = 2048;
constexpr u64 kRememberedRows = 256;  // by DW_CFA_remember_state, at one time
constexpr u64 kFeatureSize = 256 * kMiB;
constexpr int kZstdWindowLog = 30;
constexpr u64 kExpansionRatio = 10'000;
constexpr u64 kExpansionAllowance = 64 * kMiB;
constexpr u64 kSpoolSize = 1024 * kGiB;

// Of a source map, a script or a source file: its plain size. Of sections within sections, and of
// maps of maps: how many levels.
constexpr u64 kSourceSize = 512 * kMiB;
constexpr u64 kSourceMapDepth = 8;

// Of one .wasm file: its modules and components, and the functions in them all.
constexpr u64 kWasmModules = 10'000;
constexpr u64 kWasmFunctions = 4'000'000;
// Of a search for WebAssembly files: the entries of one folder, with those of the folders in it.
constexpr u64 kSearchedEntries = 10'000;
// Of the copies that `record` makes of wasmtime's code, together.
constexpr u64 kCopiedCodeSize = 2 * kGiB;

// Of a pprof export that is read: its plain size, a stack's frames, and those inlined in one.
constexpr u64 kExportSize = 1 * kGiB;
constexpr u64 kExportedFrames = 65'536;
constexpr u64 kInlinedFrames = 1024;

}  // namespace jitinject::limits
