// What comes of walking user stacks.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "model/process.h"

namespace jitinject::unwind {

enum class Stop : u8 { kRoot, kStackTooShort, kFileMissing, kNoUnwindData, kUnsupported };
constexpr size_t kStopCount = 5;

// Why a walk stopped, and in which file.
struct Ending {
  Stop stop = Stop::kRoot;
  std::optional<model::MappingId> file;

  auto operator<=>(const Ending&) const = default;
};

struct StackWalk {
  // A u64 for each user frame, innermost first: an address within the instruction that was running.
  // Empty unless they are more than the sample's call chain has.
  Bytes frames;
  std::optional<Ending> ending;  // Nothing for a sample without user registers.
  bool met_undescribed_code = false;
  bool may_lack_caller = false;    // That is so if its undescribed leaf turns out to be a builtin.
  bool has_replaced_leaf = false;  // The first frame stands for the method that was interpreted.

  // Whether the frames end where the copy of the stack did.
  bool was_cut() const { return !frames.empty() && ending && ending->stop == Stop::kStackTooShort; }
  bool is_stuck_outside_files() const { return ending == Ending{Stop::kNoUnwindData}; }
};

struct WalkCounts {
  std::map<Ending, u64> endings;
  u32 stack_size = 0;

  // `its_stack_size` is what its event copies.
  void add(const StackWalk& walk, u32 its_stack_size) {
    if (!walk.ending) return;
    ++endings[*walk.ending];
    if (walk.ending->stop != Stop::kUnsupported) stack_size = std::max(stack_size, its_stack_size);
  }
  WalkCounts& operator+=(const WalkCounts& other) {
    for (const auto& [ending, count] : other.endings) endings[ending] += count;
    stack_size = std::max(stack_size, other.stack_size);
    return *this;
  }
};

// Why the walks of a recording's stacks stopped.
struct Statistics {
  std::array<u64, kStopCount> stops{};
  // Which files are to blame, and for how many. JIT code goes by the empty name.
  using CountsByFile = std::map<std::string, u64>;
  CountsByFile missing;
  CountsByFile other_build;
  CountsByFile without_data;
  bool lacks_build_id = false;  // The recording has none for a file that was not found.
  u32 stack_size = 0;

  u64 count(Stop stop) const { return stops[static_cast<size_t>(stop)]; }
  u64 total() const {
    u64 sum = 0;
    for (const u64 count : stops) sum += count;
    return sum;
  }
};

}  // namespace jitinject::unwind
