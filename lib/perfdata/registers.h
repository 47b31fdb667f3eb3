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
constexpr std::optional<RegisterNumbers> register_numbers(u16 machine) {
  if (machine == EM_386 || machine == EM_X86_64) return RegisterNumbers{.ip = 8, .sp = 7};
  if (machine == EM_AARCH64) return RegisterNumbers{.ip = 32, .sp = 31, .link = 30};
  if (machine == EM_ARM) return RegisterNumbers{.ip = 15, .sp = 13, .link = 14};
  if (machine == EM_RISCV) return RegisterNumbers{.ip = 0, .sp = 2, .link = 1};
  if (machine == kLoongArchMachine) return RegisterNumbers{.ip = 0, .sp = 3, .link = 1};
  if (machine == EM_PPC64) return RegisterNumbers{.ip = 32, .sp = 1, .link = 36};
  return std::nullopt;
}

}  // namespace jitinject::perfdata
