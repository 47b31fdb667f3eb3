#include "unwind/machine.h"

#include <dwarf.h>
#include <elf.h>

#include <algorithm>

namespace jitinject::unwind {
namespace {

using dwarf::Row;

// DWARF's order is rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip.
constexpr std::array<u8, 17> kX86PerfNumbers{0,  3,  2,  1,  4,  5,  6,  7, 16,
                                             17, 18, 19, 20, 21, 22, 23, 8};
constexpr std::array<u8, 17> kX86SignalSlots{13, 12, 14, 11, 9, 8, 10, 15, 0,
                                             1,  2,  3,  4,  5, 6, 7,  16};
// DWARF, perf and the signal frame agree on x0 to x30, sp, pc.
constexpr auto kArmNumbers = [] {
  std::array<u8, 33> numbers{};
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = i;
  return numbers;
}();

constexpr Machine kX86{EM_X86_64, 7, 6, 16, 16, kX86PerfNumbers};
constexpr Machine kArm{EM_AARCH64, 31, 29, 30, 32, kArmNumbers};

bool begins(Bytes code, std::string_view bytes) { return as_text(code).starts_with(bytes); }
u32 arm_instruction(Bytes code) { return code.size() < 4 ? 0 : load<u32>(code.data()); }

dwarf::Expression above_sp(const Machine& machine, u64 offset) {
  return {{DW_OP_bregx, machine.sp, offset}};
}

// The row after a call, and after `pushed` more bytes have gone onto the stack.
Row row_after_call(const Machine& machine, u64 pushed) {
  if (machine.has_link_register()) return {above_sp(machine, pushed), {}, machine.return_register};
  return {above_sp(machine, pushed + sizeof(u64)),
          {{machine.return_register, {{DW_OP_call_frame_cfa}, {DW_OP_plus_uconst, -sizeof(u64)}}}},
          machine.return_register};
}

}  // namespace

const Machine* find_machine(u16 id) {
  if (id == kX86.id) return &kX86;
  return id == kArm.id ? &kArm : nullptr;
}

std::optional<Row> signal_return_row(const Machine& machine, Bytes code) {
  using std::string_view_literals::operator""sv;
  const bool is_x86 = machine.id == EM_X86_64;
  // Each loads the number of rt_sigreturn, and makes the system call.
  if (!begins(code, is_x86 ? "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv : "\x68\x11\x80\xd2\x01\0\0\xd4"sv))
    return std::nullopt;

  // Where the interrupted registers are: uc_mcontext, which on AArch64 follows a siginfo.
  const u64 first = is_x86 ? 40 : 312;
  const std::span<const u8> slots = is_x86 ? std::span<const u8>(kX86SignalSlots) : kArmNumbers;
  Row row{.return_register = machine.ip, .is_signal_frame = true};
  for (unsigned number = 0; number < slots.size(); ++number)
    row.saved.push_back({number, above_sp(machine, first + (slots[number] * sizeof(u64)))});
  row.cfa = row.saved[machine.sp].place;
  row.cfa.push_back({DW_OP_deref});
  return row;
}

bool exits_thread(const Machine& machine, Bytes code) {
  using std::string_view_literals::operator""sv;
  // Each loads the number of exit, and makes the system call.
  return begins(code, machine.id == EM_X86_64 ? "\x89\xc7\x31\xc0\xb0\x3c\x0f\x05"sv
                                              : "\xa8\x0b\x80\xd2\x01\0\0\xd4"sv);
}

Row plt_row(const Machine& machine, Bytes code, std::optional<u64> offset) {
  if (!offset) return row_after_call(machine, 0);
  // The first entry calls the dynamic linker, and pushes as it goes.
  if (machine.id == EM_AARCH64)
    return row_after_call(machine, *offset > 0 && *offset < 32 ? 16 : 0);
  if (*offset < 16) return row_after_call(machine, *offset == 0 ? 8 : 16);
  // The others push their number just before they jump to the first.
  return row_after_call(machine, begins(code, "\xe9") || begins(code, "\xf2\xe9") ? 8 : 0);
}

std::optional<Row> frameless_row(const Machine& machine, Bytes code) {
  if (machine.id == EM_AARCH64) {
    const u32 instruction = arm_instruction(code);
    const bool is_return = instruction == 0xd65f03c0;
    const bool pushes_frame = (instruction & 0xffc07fff) == 0xa9807bfd;  // stp x29, x30, [sp, #n]!
    return is_return || pushes_frame ? std::optional(row_after_call(machine, 0)) : std::nullopt;
  }
  const auto sets_frame = [](Bytes at) {  // mov rbp, rsp, in both its encodings
    return begins(at, "\x48\x89\xe5") || begins(at, "\x48\x8b\xec");
  };
  if (sets_frame(code)) return row_after_call(machine, sizeof(u64));
  const bool is_return = begins(code, "\xc3") || begins(code, "\xc2");
  const bool pushes_frame = !code.empty() && code[0] == 0x55 && sets_frame(code.subspan(1));
  return is_return || pushes_frame ? std::optional(row_after_call(machine, 0)) : std::nullopt;
}

}  // namespace jitinject::unwind
