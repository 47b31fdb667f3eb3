// How much of a profile each function or line has.
#pragma once

#include "profile/threads.h"

namespace jitinject::analysis {

// A function, or with --lines one of its lines.
using Spot = profile::Frame;

using Causes = std::array<u64, profile::kCauseNames.size()>;

struct HotSpot {
  Spot spot;
  u32 thread = 0;         // among Top::threads, if there are any
  profile::Totals cost;   // what profile::Charger charges to it
  profile::Totals self;   // of the stacks that end here; a wait counts where it is charged
  profile::Totals total;  // A stack counts once, however often it comes through here.
  // The variances of cost.weight and cost.period, if samples came at random. Waits have none.
  double weight_variance = 0;
  double period_variance = 0;
  std::vector<std::pair<profile::TierId, u64>> tiers;  // They split self.weight.
  // These two split cost.weight.
  Causes causes{};
  std::array<u64, profile::kStateNames.size()> states{};
  // These split as much of the cost as has a line, the largest part first.
  std::vector<std::pair<profile::Frame, u64>> lines;
  // The library's function that has the largest part of the cost, if any has one.
  profile::FunctionId largest_call = profile::kNoFrames;
  u64 largest_call_cost = 0;
};

enum class Order : u8 { kCost, kSelf, kTotal };
constexpr std::array<std::string_view, 3> kOrderNames{"cost", "self", "total"};

// The result of `top`. It refers to its profile.
struct Top {
  const profile::Profile& profile;
  bool has_lines = false;  // Code without lines still has a spot for each function.
  Order order = Order::kCost;
  std::vector<HotSpot> spots;
  // Only with waits. Each thread then has spots of its own, which are in this order.
  std::vector<profile::Thread> threads;

  // The spot's function, which with --lines has the file and line of the spot.
  Function function_of(const HotSpot& hot) const;
  // The whole profile's weight, split by cause.
  Causes causes() const;
};

// The spots are in no useful order. Without `by_lines`, inlined native code counts for the function
// that it is in.
Top count_spots(const profile::Profile& profile, bool by_lines);

Top rank(const profile::Profile& profile, bool by_lines, Order order);

}  // namespace jitinject::analysis
