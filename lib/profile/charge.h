// Decides which function a stack's time is charged to, and why it was spent. `top`, `diff`, waits,
// `record` and the page all ask here. docs/hot.md has the rules.
#pragma once

#include "profile/thread_use.h"

namespace jitinject::profile {

enum class Cause : u8 { kOwn, kLibrary, kGc, kCompiler, kKernel };
constexpr std::array<std::string_view, 5> kCauseNames{"own", "library", "gc", "compiler", "kernel"};

struct Charge {
  static constexpr u32 kNoFrame = UINT32_MAX;

  FunctionId function = kNoFrames;  // of a frame, or a row such as kGcThreads
  u32 depth = kNoFrame;             // of that frame's location, counted from the leaf
  Cause cause = Cause::kOwn;
  FunctionId call = kNoFrames;  // the library function in which the time was spent, if it was
  u32 inner_calls = 0;  // how many functions are inlined inside that frame, as call_at() counts

  bool is_to_row() const { return depth == kNoFrame; }
};

// Any thread may use it. The profile's functions have their roles.
class Charger {
 public:
  explicit Charger(const Profile& profile);

  Charge charge(StackId id) const;
  const ThreadUse& thread_of(OwnerId owner) const { return threads_[owner]; }
  // Whether each sample goes to its leaf, because the user wants that or no process ran JIT code.
  bool charges_leaves() const {
    return profile_.charging.is_by_leaf || (!has_runtime_ && !profile_.charging.is_corrected());
  }

 private:
  // What charge() reads of each location, kept small so that it stays in the cache. Of the
  // functions that are inlined there, the innermost of the program stands for it, or else the
  // innermost.
  struct Frame {
    FunctionId function{};
    FunctionId compiled{};
    FunctionId innermost{};
    FunctionId callee = kNoFrames;  // inlined right inside `function`, and so a library's
    u16 inner_calls = 0;
    Role role = Role::kUnknown;
    bool is_jit : 1 = false;
    bool is_module : 1 = false;  // Its role is then kLibrary.
  };
  class Stack;

  Frame frame_at(const Location& location) const;
  static Charge charge_to_row(const Stack& stack, const Owner& owner, const ThreadUse& thread);

  const Profile& profile_;
  ById<LocationId, Frame> frames_;
  ById<OwnerId, ThreadUse> threads_;
  bool has_runtime_ = false;
};

}  // namespace jitinject::profile
