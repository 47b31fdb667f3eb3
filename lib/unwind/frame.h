#pragma once

#include "unwind/rule.h"

namespace jitinject::unwind {

// The registers of one frame of a stack, which each step turns into those of its caller.
class Frame {
 public:
  enum Step : u8 { kStepped, kAtRoot, kBeyondStack, kNeedsRegister, kStuck };

  Frame(const Machine& machine, const dwarf::Registers& registers, dwarf::UserStack stack,
        u64 pointer_mask);

  CodeAddress address() const { return address_; }
  u64 sp() const { return sp_; }
  std::optional<u64> fp() const { return value_of(machine_.fp); }
  // By DWARF's number.
  std::optional<u64> value_of(unsigned number) const { return registers_.get(number); }
  const dwarf::UserStack& stack() const { return stack_; }

  // Quick, because it tracks only the stack pointer, the frame pointer and the return address.
  Step follow(const Rule& rule);
  Step follow(const dwarf::Row& row);
  Step follow_frame_pointer(bool may_be_root);

 private:
  std::optional<u64> restored(unsigned number, u64 cfa, i32 offset) const;
  Step arrive(u64 sp, u64 ip, bool is_interrupted);

  const Machine& machine_;
  dwarf::Registers registers_;
  dwarf::UserStack stack_;
  u64 pointer_mask_;
  CodeAddress address_;
  u64 sp_;
  bool came_by_frame_pointer_ = false;
};

}  // namespace jitinject::unwind
