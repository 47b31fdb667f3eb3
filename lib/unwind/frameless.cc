#include "unwind/frameless.h"

#include <elf.h>

namespace jitinject::unwind {
namespace {

// V8 starts each builtin at a multiple of this, and fills the gap before it with int3.
constexpr size_t kAlignment = 32;
constexpr char kInt3 = '\xcc';

// A builtin that JavaScript can call makes a frame as a JavaScript function does: push rbp; mov
// rbp, rsp; push rsi; push rdi; push rax. It may then make room with sub rsp.
i32 size_of_last_frame(std::string_view code) {
  constexpr std::string_view kPrologue = "\x55\x48\x89\xe5\x56\x57\x50";
  constexpr i32 kPushed = 3 * sizeof(u64);
  size_t start = align_down(code.size(), kAlignment);
  while (start > 0 && code[start - 1] != kInt3) start -= kAlignment;
  const size_t at = code.substr(start).rfind(kPrologue);
  if (at == std::string_view::npos) return 0;
  const std::string_view rest = code.substr(start + at + kPrologue.size());
  if (rest.size() >= 4 && rest.starts_with("\x48\x83\xec"))
    return kPushed + static_cast<u8>(rest[3]);
  if (rest.size() >= 7 && rest.starts_with("\x48\x81\xec"))
    return kPushed + load<u16>(&text_bytes(rest)[3]);
  return kPushed;
}

}  // namespace

Rule rule_for_builtin(Bytes before, const Machine& machine) {
  if (machine.id != EM_X86_64) return {Rule::kNoRow};
  return {.kind = Rule::kMayBeFrameless, .cfa_offset = size_of_last_frame(as_text(before))};
}

bool could_be_frameless(const Rule& rule, const dwarf::UserStack& stack, u64 sp, u64 fp) {
  // Any other builtin's frame has a small number for its type where a function's has its context.
  constexpr u64 kLargestType = 255;
  const bool has_typed_frame = stack.read(fp - sizeof(u64)).value_or(UINT64_MAX) <= kLargestType;
  return fp > sp && !has_typed_frame && fp - sp != static_cast<u64>(rule.cfa_offset);
}

}  // namespace jitinject::unwind
