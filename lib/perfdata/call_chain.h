#pragma once

#include "perfdata/decoder.h"

namespace jitinject::perfdata {

constexpr bool is_context_marker(u64 entry) { return entry >= PERF_CONTEXT_MAX; }

// A call chain is frames, with markers that say whose the following frames are.
struct ChainParts {
  Bytes kernel;
  Bytes user;  // Anything that looks like a marker in here is junk from a broken stack walk.
  std::optional<u64> cookie;  // The user frames come later, in a CALLCHAIN_DEFERRED record.
};

ChainParts split_chain(const Record& record, const Sample& sample);

// perf's numbers for the registers that we use (arch/*/include/uapi/asm/perf_regs.h).
struct RegisterNumbers {
  unsigned ip;
  unsigned sp;
  unsigned fp;
  std::optional<unsigned> link;
};
std::optional<RegisterNumbers> register_numbers(u16 machine);

}  // namespace jitinject::perfdata
