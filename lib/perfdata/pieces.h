// `perf record --switch-output` cuts one recording into files: its pieces. Each has a whole header,
// but only the first has the forks and mappings of all that began during it, and counters go on
// counting from one piece to the next.
#pragma once

#include "perfdata/input.h"

namespace jitinject::perfdata {

using Pieces = std::vector<Input>;  // of one run, in time order

// Sorts the files by the run that they are from. If there are several, they hold no descriptors.
std::vector<Pieces> open_pieces(std::span<const std::string> paths, Passes& passes);

// Makes `whole` go on with the next piece of its run.
void append_piece(Input& whole, const Input& piece);

}  // namespace jitinject::perfdata
