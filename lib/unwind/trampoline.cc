#include "unwind/trampoline.h"

#include <elf.h>

namespace jitinject::unwind {

std::optional<Rule> trampoline_rule(std::string_view name, u64 size, CodeAddress offset,
                                    const Machine& machine) {
  if (!name.starts_with("py::")) return std::nullopt;
  // stp x29, x30, [sp, -16]!; mov x29, sp; blr x3; ldp x29, x30, [sp], 16; ret. Later builds may
  // add instructions for pointer authentication.
  if (machine.id == EM_AARCH64) {
    if (!offset.is_return) return Rule{Rule::kNoRow};
    return Rule{.kind = Rule::kFromSp, .return_offset = -8, .fp_offset = -16, .cfa_offset = 16};
  }

  constexpr u64 kAligning = 11;  // sub $8, %rsp; call *%rcx; add $8, %rsp; ret
  constexpr u64 kPushing = 8;    // push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret
  constexpr u64 kEndbr64 = 4;    // comes first in a build for CET
  const u64 start = size == kAligning + kEndbr64 || size == kPushing + kEndbr64 ? kEndbr64 : 0;
  if (size - start != kAligning && size - start != kPushing) return std::nullopt;
  if (offset.ip <= start || offset.ip == size - 1)
    return Rule{.kind = Rule::kFromSp, .return_offset = -8, .cfa_offset = 8};
  return Rule{.kind = Rule::kFromSp,
              .return_offset = -8,
              .fp_offset = size - start == kPushing ? -16 : 0,
              .cfa_offset = 16};
}

}  // namespace jitinject::unwind
