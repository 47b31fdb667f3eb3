#pragma once

#include <sys/mman.h>

#include <cstdlib>

#include "base/error.h"
#include "base/parallel.h"
#include "io/file.h"

namespace jitinject::fuzz {

// Each target defines this. Error is the one way in which it may fail.
void try_input(Bytes input);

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
