// HotSpot's code has no unwind data, but its shapes are known. And a frame of its interpreter says
// which method it runs.
#pragma once

#include "unwind/frame.h"

namespace jitinject::unwind {

struct JitFunction {
  std::string_view symbol;
  u64 size = 0;
  Bytes code;  // empty or zeros, if it is not known
};

// Nothing unless the function is HotSpot's, and following the frame pointer is not all there is to
// do. `offset.ip` is an offset into it.
std::optional<Rule> hotspot_rule(const JitFunction& function, CodeAddress offset,
                                 const Machine& machine);

// For a frame whose rule is kInterpreter: the address that stands for its method. It may be
// anything, and counts only if the rule for that address is kInterpretedMethod.
std::optional<u64> likely_method_of(const Frame& frame, const Machine& machine);

}  // namespace jitinject::unwind
