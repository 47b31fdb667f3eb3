// How much of a profile each function or line has.
#pragma once

#include "profile/threads.h"

namespace jitinject::analysis {

// A function, or with --lines one of its lines.
using Spot = profile::Frame;

struct HotSpot {
  Spot spot;
  u32 thread = 0;  // among Top::threads, if there are any
  profile::Totals self;
  profile::Totals total;  // A stack counts once, however often it comes through here.
  // The variances of self.weight and self.period, if samples came at random.
  double weight_variance = 0;
  double period_variance = 0;
  // These two split self.weight.
  std::vector<std::pair<profile::TierId, u64>> tiers;
  std::array<u64, profile::kStateNames.size()> states{};
};

// The result of `top`. It refers to its profile.
struct Top {
  const profile::Profile& profile;
  bool has_lines = false;  // Code without lines still has a spot for each function.
  std::vector<HotSpot> spots;
  // Only with waits. Each thread then has spots of its own, which are in this order.
  std::vector<profile::Thread> threads;

  // The spot's function, which with --lines has the file and line of the spot.
  Function function_of(const HotSpot& hot) const;
};

// The spots are in no useful order. Without `by_lines`, inlined native code counts for the function
// that it is in, as inlined JIT code must.
Top count_spots(const profile::Profile& profile, bool by_lines);

enum class Order : u8 { kSelf, kTotal };
Top rank(const profile::Profile& profile, bool by_lines, Order order);

}  // namespace jitinject::analysis
