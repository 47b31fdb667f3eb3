// Pairs the functions of one name and file, of which anonymous ones are the most common.
#pragma once

#include <map>

#include "analysis/pairing.h"

namespace jitinject::analysis {

using Namesakes = std::vector<const Candidate*>;

// By a line of the earlier file, how far the function there has moved. Known for those whose name
// is theirs alone.
using Shifts = std::map<u32, i64>;

// Each pair has the earlier one first.
using Pairs = std::vector<std::pair<const Candidate*, const Candidate*>>;

Pairs pair_namesakes(Namesakes earlier, Namesakes later, const Shifts& shifts);
// For the functions of a minified file, whose names and lines say nothing.
Pairs pair_minified(Namesakes earlier, Namesakes later);
// For the functions of stripped WebAssembly modules, which have only their code and an index.
Pairs pair_indexed(Namesakes earlier, Namesakes later);

}  // namespace jitinject::analysis
