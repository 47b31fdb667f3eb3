// Reads a pipe or a compressed recording from front to back, and keeps none of its records.
#pragma once

#include "perfdata/input.h"
#include "perfdata/unpacker.h"

namespace jitinject::perfdata {

// Fills in the header, segments and damage of `input`. If the caller takes the records in order,
// leaves them unread where it can. Otherwise spools them, unless the stream is a plain file.
void read_header(io::Stream stream, const TakesInOrder& in_order, Input& input);

// After begin_opening(): whether to call read_in_order(), and not finish_opening().
bool is_to_be_read_in_order(const Input& input, const TakesInOrder& in_order);

// Afterwards `input` has no segments, and knows whether it was cut short.
void read_in_order(Input& input, const TakeStretch& take, Passes& passes);

}  // namespace jitinject::perfdata
