// A .wasm file, which is a core module or a component that holds some. See "Binary Format" in the
// WebAssembly specification, and Binary.md of the component model.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/range.h"

namespace jitinject::wasm {

// Its views are into the file. Offsets count from the module's first byte.
struct Module {
  Bytes bytes;
  u64 start = 0;       // in the file
  u64 code_start = 0;  // of the code section's contents, from which DWARF counts its addresses
  u32 imported_functions = 0;  // They have the first indices, and no bodies.
  std::vector<Range> bodies;
  std::map<std::string_view, Bytes> custom_sections;

  Bytes body(size_t number) const {
    return bytes.subspan(bodies[number].begin, bodies[number].size());
  }
  // Empty if there is none.
  Bytes custom_section(std::string_view name) const;
  // From the name section, one for each body. A damaged section gives those before the damage.
  std::vector<std::string_view> read_names() const;
  // The URL of the file that has its DWARF, or empty.
  std::string_view external_debug_info() const;
};

bool has_magic(Bytes start);

// In the file's order. Throws Error, blaming `name`.
std::vector<Module> read_modules(Bytes file, const std::string& name);

}  // namespace jitinject::wasm
