// See frame_x86.hpp and frame_aarch64.hpp in HotSpot's sources for an interpreted frame, and
// C2_MacroAssembler::verified_entry() for a compiled one.
#include "unwind/hotspot.h"

#include <elf.h>

#include <algorithm>

#include "jitdump/agent_format.h"
#include "runtimes/jvm.h"
#include "unwind/frameless.h"

namespace jitinject::unwind {
namespace {

constexpr u64 kWord = sizeof(u64);

// Before its frame is made, a method checks its receiver's class and the room on the stack.
std::optional<Rule> in_prologue(std::string_view code, u64 offset) {
  constexpr size_t kLongest = 128;
  const std::string_view start = code.substr(0, kLongest);
  // push rbp; mov rbp, rsp
  if (const size_t push = start.find("\x55\x48\x8b\xec"); push != std::string_view::npos)
    return offset <= push ? std::optional(kFramelessRule) : std::nullopt;

  // A small method has this instead: sub rsp, SIZE; mov [rsp + SIZE - 8], rbp; mov rbp, rsp; add
  // rbp, SIZE - 8.
  constexpr size_t kAfterSub = 7;
  constexpr size_t kAfterSave = 12;
  constexpr size_t kAfterAll = 19;
  const size_t sub = start.find("\x48\x81\xec");
  if (sub == std::string_view::npos || offset >= sub + kAfterAll ||
      !start.substr(std::min(sub + kAfterSub, start.size())).starts_with("\x48\x89\x6c\x24"))
    return std::nullopt;
  Rule rule = kFramelessRule;
  if (offset > sub) rule.cfa_offset += static_cast<u8>(start[sub + 3]);
  if (offset >= sub + kAfterSave) rule.fp_offset = -16;
  return rule;
}

// Between its pop rbp and its ret, a method polls for a safepoint, in one of three lengths.
bool is_in_epilogue(std::string_view code, u64 offset) {
  constexpr size_t kLongestPoll = 13;
  for (u64 poll = offset - std::min(offset, kLongestPoll); poll <= offset; ++poll) {
    if (poll < 8 || poll >= code.size() || code[poll - 1] != '\x5d') continue;
    // add rsp, SIZE
    if (code.substr(poll - 5, 3) != "\x48\x83\xc4" && code.substr(poll - 8, 3) != "\x48\x81\xc4")
      continue;
    for (const u64 ret : {poll + 6, poll + 10, poll + kLongestPoll}) {
      if (ret < code.size() && code[ret] == '\xc3') return offset <= ret;
    }
  }
  return false;
}

// While a method is entered, the frame pointer is still its caller's, and r13 has the caller's
// stack pointer. A compiled caller may have any stale Method* in that place of its frame. An
// interpreted one has noted r13 in its own, from JDK 21 as a count of words.
bool is_entered_from_other_code(const Frame& frame, u64 fp) {
  constexpr unsigned kR13 = 13;
  constexpr u64 kNear = 64 * kKiB;
  const std::optional<u64> sender_sp = frame.value_of(kR13);
  if (!sender_sp || *sender_sp + kNear - frame.sp() > 2 * kNear) return false;
  const u64 noted = frame.stack().read(fp - (2 * kWord)).value_or(0);
  return noted != *sender_sp && fp + (noted * kWord) != *sender_sp;
}

}  // namespace

std::optional<Rule> hotspot_rule(const JitFunction& function, CodeAddress offset,
                                 const Machine& machine) {
  const auto& [symbol, size, code] = function;
  if (symbol == runtimes::jvm::kInterpreter) return Rule{Rule::kInterpreter};
  if (!offset.is_return && (symbol == "vtable stub" || symbol == "itable stub"))
    return machine.has_link_register() ? Rule{Rule::kFromSp} : kFramelessRule;
  const bool has_no_code =
      size == jitdump::kInterpretedSize && !std::ranges::any_of(code, std::identity());
  if ((offset.is_return && !has_no_code) || !runtimes::jvm::is_method(symbol)) return std::nullopt;
  if (has_no_code) {
    return Rule{offset.instruction() == jitdump::kInterpretedOffset ? Rule::kInterpretedMethod
                                                                    : Rule::kNoCode};
  }
  if (machine.id != EM_X86_64) return std::nullopt;
  return is_in_epilogue(as_text(code), offset.ip) ? kFramelessRule
                                                  : in_prologue(as_text(code), offset.ip);
}

std::optional<u64> likely_method_of(const Frame& frame, const Machine& machine) {
  const std::optional<u64> fp = frame.fp();
  if (!fp) return std::nullopt;
  const u64 slot = *fp - (3 * kWord);
  std::optional<u64> method = frame.stack().read(slot);
  if (machine.id == EM_X86_64 && !frame.address().is_return) {
    // A method that has begun its frame, and not yet pushed its Method*, has that in rbx.
    constexpr unsigned kRbx = 3;
    if (slot < frame.sp() && frame.sp() <= *fp) {
      method = frame.value_of(kRbx);
    } else if (is_entered_from_other_code(frame, *fp)) {
      return std::nullopt;
    }
  }
  return method ? std::optional(*method + jitdump::kInterpretedOffset) : std::nullopt;
}

}  // namespace jitinject::unwind
