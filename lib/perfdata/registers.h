#pragma once

#include <optional>

#include "base/target.h"

namespace jitinject::perfdata {

// perf's numbers for the registers that we use (arch/*/include/uapi/asm/perf_regs.h).
struct RegisterNumbers {
  unsigned ip;
  unsigned sp;
  std::optional<unsigned> link;
};
std::optional<RegisterNumbers> register_numbers(u16 machine);

}  // namespace jitinject::perfdata
