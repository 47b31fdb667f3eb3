#pragma once

#include <array>
#include <map>
#include <string>

#include "base/bytes.h"

namespace jitinject::unwind {

enum class Stop : u8 { kRoot, kStackTooShort, kFileMissing, kNoUnwindData, kUnsupported };
constexpr size_t kStopCount = 5;

// Why the walks of a recording's stacks stopped.
struct Statistics {
  std::array<u64, kStopCount> stops{};
  // Which files are to blame, and for how many. JIT code goes by the empty name.
  using CountsByFile = std::map<std::string, u64>;
  CountsByFile missing;
  CountsByFile other_build;
  CountsByFile without_data;
  u32 stack_size = 0;

  u64 count(Stop stop) const { return stops[static_cast<size_t>(stop)]; }
  u64 total() const {
    u64 sum = 0;
    for (const u64 count : stops) sum += count;
    return sum;
  }
};

}  // namespace jitinject::unwind
