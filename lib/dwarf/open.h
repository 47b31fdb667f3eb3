#pragma once

#include <elfutils/libdw.h>

#include <cerrno>
#include <memory>

#include "base/exhaustion.h"

namespace jitinject::dwarf {

// Null if the file has no usable debug sections. Having no room to inflate them is no such case.
inline std::shared_ptr<Dwarf> open_debug_sections(Elf* elf) {
  errno = 0;
  Dwarf* dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
  if (!dwarf) throw_if_exhausted(errno);
  return {dwarf, dwarf_end};
}

}  // namespace jitinject::dwarf
