// With WASMTIME_BACKTRACE_DETAILS=1, a .cwasm has its guests' debug sections end to end in
// .wasmtime.dwarf.
#pragma once

#include <map>
#include <vector>

#include "base/bytes.h"

namespace jitinject::wasm {

struct OwnDwarf {
  u64 code_start = 0;  // the position from which its addresses count
  std::map<std::string_view, Bytes> sections;
};

// One for each module that has any, by rising `code_start`. `info` is .wasmtime.info.
std::vector<OwnDwarf> find_own_dwarf(Bytes dwarf, Bytes info);

}  // namespace jitinject::wasm
