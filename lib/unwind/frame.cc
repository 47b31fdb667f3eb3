#include "unwind/frame.h"

namespace jitinject::unwind {
namespace {

using dwarf::Evaluated;

Frame::Step step_after_failure(const Evaluated& evaluated) {
  if (evaluated.kind == Evaluated::kNeedsMemory) return Frame::kBeyondStack;
  return evaluated.kind == Evaluated::kNeedsRegister ? Frame::kNeedsRegister : Frame::kStuck;
}

}  // namespace

Frame::Frame(const Machine& machine, const dwarf::Registers& registers, dwarf::UserStack stack,
             u64 pointer_mask)
    : machine_(machine),
      registers_(registers),
      stack_(stack),
      pointer_mask_(pointer_mask),
      address_{registers.get(machine.ip).value_or(0), false},
      sp_(stack.start) {}

inline Frame::Step Frame::arrive(u64 sp, u64 ip, bool is_interrupted) {
  ip &= pointer_mask_;
  if (ip == 0) return kAtRoot;
  // Only a frame that has called nothing can be empty. A handler can have a stack of its own.
  const bool makes_progress = sp > sp_ || (sp == sp_ && !address_.is_return && ip != address_.ip);
  if (!makes_progress && !is_interrupted) return kStuck;

  sp_ = sp;
  address_ = {ip, !is_interrupted};
  came_by_frame_pointer_ = false;
  registers_.set(machine_.sp, sp);
  registers_.set(machine_.ip, ip);
  if (machine_.has_link_register() && !is_interrupted) registers_.forget(machine_.return_register);
  return kStepped;
}

// Rows often still list a register as saved after the epilogue has popped it.
[[gnu::always_inline]] inline std::optional<u64> Frame::restored(unsigned number, u64 cfa,
                                                                 i32 offset) const {
  const bool is_in_register = offset == 0 || (cfa + offset < sp_ && number != machine_.ip);
  return is_in_register ? registers_.get(number) : stack_.read(cfa + offset);
}

Frame::Step Frame::follow(const Rule& rule) {
  const std::optional<u64> fp = registers_.get(machine_.fp);
  u64 cfa = sp_ + rule.cfa_offset;
  if (rule.kind == Rule::kFromFp) {
    if (!fp) return kBeyondStack;
    cfa = *fp + rule.cfa_offset;
  } else if (came_by_frame_pointer_ && machine_.has_link_register() && rule.fp_offset && fp) {
    // AArch64 puts the frame record anywhere in a frame, so the last step did not give sp.
    cfa = *fp - rule.fp_offset;
  }
  if (cfa < sp_) return kStuck;

  const std::optional<u64> ip = restored(machine_.return_register, cfa, rule.return_offset);
  if (!ip) return rule.return_offset ? kBeyondStack : kStuck;
  const std::optional<u64> callers_fp = restored(machine_.fp, cfa, rule.fp_offset);
  registers_.forget_all();
  if (callers_fp) registers_.set(machine_.fp, *callers_fp);
  return arrive(cfa, *ip, false);
}

Frame::Step Frame::follow(const dwarf::Row& row) {
  const Evaluated cfa = dwarf::evaluate(row.cfa, registers_, stack_, 0);
  if (!cfa.ok()) return step_after_failure(cfa);

  dwarf::Registers caller = registers_;
  caller.set(machine_.sp, cfa.number);
  for (const auto& [number, place] : row.saved) {
    Evaluated value = dwarf::evaluate(place, registers_, stack_, cfa.number);
    if (value.kind == Evaluated::kAddress) {
      if (value.number < sp_ && number != machine_.ip) continue;  // as in restored()
      const std::optional<u64> word = stack_.read(value.number);
      value = {word ? Evaluated::kValue : Evaluated::kNeedsMemory, word.value_or(0)};
    }
    if (value.ok()) {
      caller.set(number, value.number);
    } else if (number == row.return_register || number == machine_.sp) {
      return step_after_failure(value);
    } else {
      caller.forget(number);
    }
  }
  const std::optional<u64> ip = caller.get(row.return_register);
  if (!ip) return kNeedsRegister;
  registers_ = caller;
  return arrive(caller.get(machine_.sp).value_or(0), *ip, row.is_signal_frame);
}

Frame::Step Frame::follow_frame_pointer(bool may_be_root) {
  const std::optional<u64> fp = registers_.get(machine_.fp);
  if (!fp) return kBeyondStack;
  if (*fp == 0 && (may_be_root || came_by_frame_pointer_)) return kAtRoot;
  // Code without a frame pointer keeps anything in that register.
  constexpr u64 kLargestFrame = 1 * kMiB;
  if (*fp < sp_ || *fp - sp_ > kLargestFrame || *fp % sizeof(u64)) return kStuck;

  const std::optional<u64> callers_fp = stack_.read(*fp);
  const std::optional<u64> ip = stack_.read(*fp + sizeof(u64));
  if (!callers_fp || !ip) return kBeyondStack;
  if (*ip == 0 && !came_by_frame_pointer_) return kStuck;
  registers_.forget_all();
  registers_.set(machine_.fp, *callers_fp);
  const Step step = arrive(*fp + (2 * sizeof(u64)), *ip, false);
  came_by_frame_pointer_ = true;
  return step;
}

}  // namespace jitinject::unwind
