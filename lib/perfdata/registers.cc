#include "perfdata/registers.h"

#include "base/target.h"

namespace jitinject::perfdata {

std::optional<RegisterNumbers> register_numbers(u16 machine) {
  switch (machine) {
    case EM_386:
    case EM_X86_64:
      return RegisterNumbers{.ip = 8, .sp = 7, .link = std::nullopt};
    case EM_AARCH64:
      return RegisterNumbers{.ip = 32, .sp = 31, .link = 30};
    case EM_ARM:
      return RegisterNumbers{.ip = 15, .sp = 13, .link = 14};
    case EM_RISCV:
      return RegisterNumbers{.ip = 0, .sp = 2, .link = 1};
    case kLoongArchMachine:
      return RegisterNumbers{.ip = 0, .sp = 3, .link = 1};
    case EM_PPC64:
      return RegisterNumbers{.ip = 32, .sp = 1, .link = 36};
    default:
      return std::nullopt;
  }
}

}  // namespace jitinject::perfdata
