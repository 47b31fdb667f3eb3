#pragma once

#include "dso/symbol_table.h"

namespace jitinject::dso {

// The stubs through which a file calls others' functions, each under the name of that function.
// `own` names those that the file chooses for itself when it is loaded.
SymbolTable plt_stubs(const elf::Reader& binary, const SymbolTable& own);

}  // namespace jitinject::dso
