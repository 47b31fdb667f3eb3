// Decides which function a piece of code is of. Recordings, injected recordings and exports all
// come through here, so they cannot disagree.
#pragma once

#include "profile/draft.h"

namespace jitinject::profile {

// The functions of a draft, as its symbols tell them.
struct Identities {
  ById<CodeId, runtimes::ParsedSymbol> of_codes;
  // An inlined native function is completed with its module by inlined_in().
  ById<FunctionId, Function> inlined;
};

// Also demangles the draft's symbols, and gives its paths their normal form.
Identities identify(Draft& draft);

Function inlined_in(const Module& module, Function function);

// Gives a file to the JIT functions whose symbols have none, from the first lines of their code.
// Only some compilations may have lines, and those speak for the others.
void borrow_files(const Records& records, const ById<CodeId, runtimes::ParsedSymbol*>& parsed);

}  // namespace jitinject::profile
