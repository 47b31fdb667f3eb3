#pragma once

#include <sys/mman.h>

#include <cstdlib>

#include "base/error.h"
#include "base/parallel.h"
#include "io/file.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace jitinject::fuzz {

// The targets. Error is the one way in which they may fail.
void try_address_table(Bytes input);
void try_export(Bytes input);
void try_jitdump(Bytes input);
void try_native_file(Bytes input);
void try_perf_map(Bytes input);
void try_perfdata(Bytes input);
void try_pprof(Bytes input);
void try_small_texts(Bytes input);
void try_source_map(Bytes input);
void try_unwind_data(Bytes input);
void try_wasm(Bytes input);

inline void require(bool condition) {
  if (!condition) std::abort();
}

// A path at which `input` can be opened, until the next call.
inline std::string path_to(Bytes input) {
  static const io::File file(memfd_create("input", 0), "input");
  file.resize(0);
  file.write_at(0, input);
  return "/dev/fd/" + std::to_string(file.descriptor());
}

}  // namespace jitinject::fuzz
