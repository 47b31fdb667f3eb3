#include "unwind/unwinder.h"

#include <array>
#include <bit>

#include "unwind/frameless.h"
#include "unwind/hotspot.h"

namespace jitinject::unwind {
namespace {

dwarf::Registers by_dwarf_number(const perfdata::Registers& sampled, const Machine& machine) {
  // One pass over the mask, since counting its bits for each register is a call on x86-64.
  std::array<const u8*, 64> by_perf_number{};
  u64 rest = sampled.mask;
  for (size_t at = 0; at < sampled.values.size(); at += sizeof(u64), rest &= rest - 1)
    by_perf_number[std::countr_zero(rest)] = &sampled.values[at];

  dwarf::Registers registers;
  for (unsigned number = 0; number < machine.perf_numbers.size(); ++number) {
    if (const u8* value = by_perf_number[machine.perf_numbers[number]])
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

// musl has no unwind data. The function by which it calls main, or a thread's, has a small frame,
// and then a return address into the code that began the stack.
bool Unwinder::Worker::returns_to_start_up_code(const dwarf::UserStack& stack, u64 sp) {
  constexpr size_t kLargestFrame = 8;  // words
  for (size_t index = 0; index < kLargestFrame; ++index) {
    const std::optional<u64> word = stack.read(sp + (index * sizeof(u64)));
    if (!word) break;
    const Rule::Kind kind = rules.look_up(process, {*word, true}, time).rule.kind;
    if (kind == Rule::kRoot || kind == Rule::kNoRowAtEntryPoint) return true;
  }
  return false;
}

bool Unwinder::Worker::has_jit_caller_on_top(const Frame& frame, const Rule& rule) {
  const std::optional<u64> word = frame.stack().read(frame.sp());
  if (!word || !could_be_frameless(rule, frame.stack(), frame.sp(), frame.fp().value_or(0)))
    return false;
  const RuleCache::Entry& caller = rules.look_up(process, {*word, true}, time);
  return caller.rule.is_of_code() && !caller.file;
}

// Looking up a return address leaves the entry of a running one as it is.
Frame::Step Unwinder::Worker::leave_running_code(Frame& frame, const RuleCache::Entry& entry) {
  const bool is_builtin = entry.rule.kind == Rule::kMayBeFrameless;
  const bool could_be_builtin = is_builtin || (entry.is_undescribed && !entry.file);
  if (could_be_builtin && has_jit_caller_on_top(frame, entry.rule)) {
    if (is_builtin) return frame.follow(kFramelessRule);
    may_lack_caller = true;
  }
  return leave(frame, entry);
}

// The frame's method takes the place of its address, if the agent's table has that method.
Frame::Step Unwinder::Worker::leave_interpreter(Frame& frame) {
  const std::optional<u64> method = likely_method_of(frame, machine);
  if (method &&
      rules.look_up(process, {*method + 1, true}, time).rule.kind == Rule::kInterpretedMethod) {
    frames.back() = *method;
    has_replaced_leaf |= frames.size() == 1;
  }
  return frame.follow_frame_pointer(false);
}

Frame::Step Unwinder::Worker::leave_any_code(Frame& frame, const RuleCache::Entry& entry) {
  if (entry.rule.kind == Rule::kInterpreter) return leave_interpreter(frame);
  return frame.address().is_return ? leave(frame, entry) : leave_running_code(frame, entry);
}

std::optional<Ending> Unwinder::Worker::walk(Frame frame, size_t most_frames, bool in_full) {
  frames.clear();
  met_undescribed_code = may_lack_caller = has_replaced_leaf = false;
  // A missing file is the likely cause of whatever goes wrong after it.
  const model::Mapping* missing = nullptr;
  const model::Mapping* last_file = nullptr;
  bool lacks_row = false;  // the last frame, a native caller
  u64 last_sp = 0;
  Frame::Step step = Frame::kStepped;
  while (step == Frame::kStepped && frames.size() < most_frames) {
    const CodeAddress address = frame.address();
    const RuleCache::Entry& entry = in_full ? rules.look_up_in_full(process, address, time)
                                            : rules.look_up(process, address, time);
    met_undescribed_code |= entry.is_undescribed;
    if (!entry.rule.is_of_code() && address.is_return) break;
    // A handler returns to the start of its stub, which made no call.
    frames.push_back(entry.rule.is_signal_frame ? address.ip : address.instruction());
    last_file = entry.file;
    if (entry.rule.kind == Rule::kNoFile && !missing) missing = entry.file;
    lacks_row = entry.rule.kind == Rule::kNoRow && entry.file && address.is_return;
    last_sp = frame.sp();
    step = leave_any_code(frame, entry);
  }

  if (step == Frame::kNeedsRegister && !in_full) return std::nullopt;
  if (step == Frame::kAtRoot || (lacks_row && returns_to_start_up_code(frame.stack(), last_sp)))
    return Ending{Stop::kRoot};
  if (missing) return Ending{Stop::kFileMissing, processes.id_of(*missing)};
  if (step == Frame::kBeyondStack) return Ending{Stop::kStackTooShort};
  if (last_file) return Ending{Stop::kNoUnwindData, processes.id_of(*last_file)};
  return Ending{Stop::kNoUnwindData};
}

StackWalk Unwinder::unwind(const perfdata::Sample& sample, model::ProcessId process, u64 time) {
  const Machine& machine = sources_.machine();
  const dwarf::Registers registers = by_dwarf_number(sample.user_registers, machine);
  const std::optional<u64> ip = registers.get(machine.ip);
  const std::optional<u64> sp = registers.get(machine.sp);
  if (!ip || !sp) return {};

  Worker& worker = workers_.local(sources_);
  StackWalk walk;
  if (sample.user_registers.abi == PERF_SAMPLE_REGS_ABI_64) {
    worker.process = process;
    worker.time = time;
    const Frame leaf(machine, registers, {*sp, sample.user_stack}, pointer_mask_);
    // All but the first two frames take a word of the stack. So the chain fits where the stack was.
    const size_t most_frames = 2 + (sample.user_stack.size() / sizeof(u64));
    walk.ending = worker.walk(leaf, most_frames, false);
    if (!walk.ending) walk.ending = worker.walk(leaf, most_frames, true);
    walk.met_undescribed_code = worker.met_undescribed_code;
    walk.may_lack_caller = worker.may_lack_caller;
    walk.has_replaced_leaf = worker.has_replaced_leaf;
  } else {
    worker.frames = {*ip};
    walk.ending = Ending{Stop::kUnsupported};
  }
  if (const Bytes frames = array_bytes(worker.frames); frames.size() > sample.user_frames.size())
    walk.frames = frames;
  return walk;
}

std::optional<u64> Unwinder::unsaved_return_address(const perfdata::Sample& sample, u64 ip,
                                                    model::ProcessId process, u64 time) {
  const Machine& machine = sources_.machine();
  const u8* link = sample.user_registers.find(machine.perf_numbers[machine.return_register]);
  if (!machine.has_link_register() || !link || sample.user_registers.abi != PERF_SAMPLE_REGS_ABI_64)
    return std::nullopt;
  const Rule& rule = workers_.local(sources_).rules.look_up(process, {ip, false}, time).rule;
  const bool is_unsaved =
      (rule.kind == Rule::kFromSp || rule.kind == Rule::kFromFp) && rule.return_offset == 0;
  const u64 address = load<u64>(link) & pointer_mask_;
  return is_unsaved && address != 0 ? std::optional(address) : std::nullopt;
}

Statistics Unwinder::statistics(const WalkCounts& counts) const {
  Statistics all{.stack_size = counts.stack_size};
  const std::span<const model::Mapping> mappings = sources_.index().processes().mappings();
  for (const auto& [ending, count] : counts.endings) {
    const model::Mapping* mapping = ending.file ? &mappings[*ending.file] : nullptr;
    const std::string path(mapping ? mapping->path : "");
    all.stops[static_cast<size_t>(ending.stop)] += count;
    if (ending.stop == Stop::kNoUnwindData) all.without_data[path] += count;
    if (ending.stop != Stop::kFileMissing || !mapping) continue;
    dso::Dso& file = *sources_.dso_of(*mapping);
    (file.saw_other_build() ? all.other_build : all.missing)[path] += count;
    all.lacks_build_id |= !file.has_recorded_build_id();
  }
  return all;
}

}  // namespace jitinject::unwind
