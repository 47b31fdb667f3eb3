#include "unwind/walker.h"

namespace jitinject::unwind {
namespace {

dwarf::Registers by_dwarf_number(const perfdata::Registers& sampled, const Machine& machine) {
  dwarf::Registers registers;
  for (unsigned number = 0; number < machine.perf_numbers.size(); ++number) {
    if (const u8* value = sampled.find(machine.perf_numbers[number]))
      registers.set(number, load<u64>(value));
  }
  return registers;
}

Frame::Step leave(Frame& frame, const RuleCache::Entry& entry) {
  switch (entry.rule.kind) {
    case Rule::kFromSp:
    case Rule::kFromFp:
      return frame.follow(entry.rule);
    case Rule::kGeneral:
      return frame.follow(*entry.row);
    case Rule::kRoot:
      return Frame::kAtRoot;
    default:
      return frame.follow_frame_pointer(entry.rule.kind == Rule::kNoRowAtEntryPoint);
  }
}

}  // namespace

std::optional<Walker::Ending> Walker::walk_from(Frame frame, size_t most_frames, bool in_full) {
  frames_.clear();
  // A missing file is the likely cause of whatever goes wrong after it.
  const model::Mapping* missing = nullptr;
  const model::Mapping* last_file = nullptr;
  Frame::Step step = Frame::kStepped;
  while (step == Frame::kStepped && frames_.size() < most_frames) {
    const CodeAddress address = frame.address();
    const RuleCache::Entry& entry = in_full ? rules_.look_up_in_full(process_, address, time_)
                                            : rules_.look_up(process_, address, time_);
    if (entry.rule.kind == Rule::kNoCode && address.is_return) break;
    // A handler returns to the start of its stub, which made no call.
    frames_.push_back(entry.rule.is_signal_frame ? address.ip : address.instruction());
    last_file = entry.file;
    if (entry.rule.kind == Rule::kNoFile && !missing) missing = entry.file;
    step = leave(frame, entry);
  }

  if (step == Frame::kNeedsRegister && !in_full) return std::nullopt;
  if (step == Frame::kAtRoot) return Ending{Stop::kRoot, nullptr};
  if (missing) return Ending{Stop::kFileMissing, missing};
  if (step == Frame::kBeyondStack) return Ending{Stop::kStackTooShort, nullptr};
  return Ending{Stop::kNoUnwindData, last_file};
}

std::span<const u64> Walker::walk(const perfdata::Sample& sample, model::ProcessId process,
                                  u64 time) {
  const Machine& machine = context_.machine;
  const dwarf::Registers registers = by_dwarf_number(sample.user_registers, machine);
  const std::optional<u64> ip = registers.get(machine.ip);
  const std::optional<u64> sp = registers.get(machine.sp);
  if (!ip || !sp) return {};
  if (sample.user_registers.abi != PERF_SAMPLE_REGS_ABI_64) {
    ++endings_[{Stop::kUnsupported, nullptr}];
    frames_ = {*ip};
    return frames_;
  }

  process_ = process;
  time_ = time;
  const Frame leaf(machine, registers, {*sp, sample.user_stack}, context_.pointer_mask);
  // All but the first two frames take a word of the stack. So the chain fits where the user stack
  // was.
  const size_t most_frames = 2 + (sample.user_stack.size() / sizeof(u64));
  std::optional<Ending> ending = walk_from(leaf, most_frames, false);
  if (!ending) ending = walk_from(leaf, most_frames, true);
  if (ending) ++endings_[*ending];
  return frames_;
}

}  // namespace jitinject::unwind
