#include "profile/charge.h"

namespace jitinject::profile {
namespace {

bool is_runtimes_work(Role role) {
  return role == Role::kGc || role == Role::kCompiler || role == Role::kProfiling;
}

}  // namespace

// The frames of one stack, innermost first.
class Charger::Stack {
 public:
  Stack(StackKey key, const ById<LocationId, Frame>& frames)
      : words_(key.words.subspan(1)), frames_(frames) {}

  u32 size() const { return words_.size(); }
  const Frame& operator[](u32 depth) const { return frames_[LocationId{words_[depth]}]; }

  // The depth of the innermost frame that is accepted, or else size().
  u32 innermost(const auto& accepts) const {
    u32 depth = 0;
    while (depth < size() && !accepts((*this)[depth])) ++depth;
    return depth;
  }
  bool has(Role role) const {
    return innermost([&](const Frame& frame) { return frame.role == role; }) < size();
  }

  // A runtime that is linked into the program shares that file's helpers, such as a sort. So native
  // code is not the program's while the collector or the compiler calls it.
  u32 innermost_of_program() const {
    u32 native = size();
    for (u32 depth = 0; depth < size(); ++depth) {
      const Frame& frame = (*this)[depth];
      if (frame.role <= Role::kInterpreter && frame.is_jit) return std::min(native, depth);
      if (frame.role <= Role::kInterpreter) native = std::min(native, depth);
      if (is_runtimes_work(frame.role)) native = size();
    }
    return native;
  }

  // Charges a function for what the frames inside `limit` did. The outermost of them that collects
  // or compiles decides, so a page fault during a collection is the collector's.
  Charge spent_inside(u32 limit, FunctionId function) const {
    Charge charge{function, limit < size() ? limit : Charge::kNoFrame};
    std::optional<Cause> work;
    const Frame* call = nullptr;
    for (u32 depth = 0; depth < limit; ++depth) {
      const Frame& frame = (*this)[depth];
      if (frame.role == Role::kProfiling) return {kProfiling, Charge::kNoFrame, Cause::kLibrary};
      if (frame.role == Role::kGc) work = Cause::kGc;
      if (frame.role == Role::kCompiler) work = Cause::kCompiler;
      // An operation such as reading a property may itself call a library's getter.
      const bool is_in_library = call && call->is_jit && call->role == Role::kLibrary;
      const bool is_call = frame.role != Role::kGlue && frame.role < Role::kKernel;
      if (is_call && (!is_in_library || (frame.is_jit && frame.role == Role::kLibrary)))
        call = &frame;
    }
    FunctionId callee = call && call->role != Role::kOperation ? call->compiled : kNoFrames;
    if (limit < size() && (*this)[limit].callee != kNoFrames) callee = (*this)[limit].callee;
    if (callee != kNoFrames) charge.cause = Cause::kLibrary;
    if (!work) charge.call = callee;
    if (size() > 0 && (*this)[0].role == Role::kKernel) charge.cause = Cause::kKernel;
    charge.cause = work.value_or(charge.cause);
    return charge;
  }

  // A tool that is installed as a library has own time, as a program has.
  Charge charge_frame(u32 depth) const {
    const Frame& frame = (*this)[depth];
    Charge charge = spent_inside(depth, frame.function);
    if (!charge.is_to_row()) charge.inner_calls = frame.inner_calls;
    const bool could_be_tool = frame.is_jit && frame.role == Role::kLibrary && !frame.is_module;
    if (charge.cause == Cause::kOwn && frame.role > Role::kInterpreter && !could_be_tool)
      charge.cause = Cause::kLibrary;
    return charge;
  }

  // The cause is what it would be for the program's function, or for the whole stack without one.
  Charge charge_leaf() const {
    const u32 limit = innermost_of_program();
    const Cause cause = spent_inside(limit, kNoFrames).cause;
    return {(*this)[0].innermost, 0, cause};
  }

 private:
  Words words_;
  const ById<LocationId, Frame>& frames_;
};

Charger::Frame Charger::frame_at(const Location& location) const {
  const u32 count = profile_.call_count(location);
  const auto id_of = [&](u32 call) { return profile_.call_at(location, call).function; };
  u32 own = 0;
  while (own < count && !profile_.functions[id_of(own)].is_of_program()) ++own;
  if (own == count) own = 0;
  const Function& function = profile_.functions[id_of(own)];
  const bool is_module = function.role == Role::kModule;
  return {id_of(own),
          id_of(count - 1),
          id_of(0),
          own > 0 ? id_of(own - 1) : kNoFrames,
          static_cast<u16>(own),
          is_module ? Role::kLibrary : function.role,
          function.kind == CodeKind::kJit,
          is_module};
}

Charger::Charger(const Profile& profile) : profile_(profile), threads_(thread_uses_of(profile)) {
  frames_.reserve(profile.locations.size());
  for (const Location& location : profile.locations) frames_.append(frame_at(location));
  has_runtime_ = std::ranges::any_of(threads_, &ThreadUse::is_in_jit_process);
}

// For a stack that has no frame of the program, and no JIT frame of a library.
Charge Charger::charge_to_row(const Stack& stack, const Owner& owner, const ThreadUse& thread) {
  Charge charge = stack.spent_inside(stack.size(), kRuntimeThreads);
  if (charge.function == kProfiling) return charge;
  if (charge.cause == Cause::kOwn) charge.cause = Cause::kLibrary;
  const auto row = [&](FunctionId function) {
    return Charge{function, Charge::kNoFrame, charge.cause};
  };
  const bool is_background = !thread.is_main && !thread.has_jit_frames;
  if (is_background && charge.cause == Cause::kGc) return row(kGcThreads);
  if (is_background && charge.cause == Cause::kCompiler) return row(kCompilerThreads);
  if (stack.has(Role::kEventLoop)) return row(kEventLoop);

  const u32 library =
      stack.innermost([](const Frame& frame) { return frame.role == Role::kLibrary; });
  if (library < stack.size()) return stack.charge_frame(library);
  // Without rules we cannot tell a runtime's start from its interpreter, which may be all that
  // runs.
  const bool has_rules = thread.runtime && !thread.runtime->frames.gc.empty();
  if (stack.size() == 1 || (!has_rules && owner.state == State::kRunning))
    return stack.charge_leaf();
  if (is_background) return row(kRuntimeThreads);

  // A whole stack begins in the C library, with its _start or its clone.
  const u32 user = stack.innermost([](const Frame& frame) { return frame.role != Role::kKernel; });
  const auto is_system = [&](u32 from_root) {
    return stack[stack.size() - from_root].role == Role::kSystem;
  };
  const bool is_whole =
      user == stack.size() || (stack.size() - user > 2 && (is_system(1) || is_system(2)));
  return row(is_whole && !owner.is_cut ? kStartAndExit : kCallersUnknown);
}

Charge Charger::charge(StackId id) const {
  const StackKey key = profile_.stacks.key(id);
  const Stack stack(key, frames_);
  const Owner& owner = profile_.owners[key.owner()];
  const ThreadUse& thread = threads_[key.owner()];
  const Charging& charging = profile_.charging;
  const bool is_wait = owner.state != State::kRunning;  // Its leaf is always the scheduler.
  const bool is_as_recorded =
      charging.is_by_leaf || (!thread.is_in_jit_process && !charging.is_corrected());
  if (is_as_recorded && !is_wait) return stack.size() == 0 ? Charge() : stack.charge_leaf();

  if (thread.service == Role::kGc) return {kGcThreads, Charge::kNoFrame, Cause::kGc};
  if (thread.service == Role::kCompiler)
    return {kCompilerThreads, Charge::kNoFrame, Cause::kCompiler};
  if (stack.size() == 0) return {};
  u32 depth = stack.innermost_of_program();
  if (depth == stack.size())
    depth = stack.innermost(
        [](const Frame& frame) { return frame.is_jit && frame.role == Role::kLibrary; });
  if (depth < stack.size()) return stack.charge_frame(depth);
  if (thread.is_in_jit_process) return charge_to_row(stack, owner, thread);

  // Native code without a frame of the program goes to what is nearest to one.
  for (u32 each = depth = 0; each < stack.size(); ++each) {
    if (stack[each].role < stack[depth].role) depth = each;
  }
  return stack.charge_frame(depth);
}

}  // namespace jitinject::profile
