// How much of a profile each function or line has.
#pragma once

#include <map>

#include "analysis/inputs.h"
#include "profile/identity.h"
#include "profile/threads.h"

namespace jitinject::analysis {

struct HotSpot {
  profile::Identity identity;  // For a line, the file and line are that line's.
  profile::Totals self;
  profile::Totals total;  // A stack counts once, however often it comes through here.
  // Of self.weight and self.period, if samples came at random.
  double weight_variance = 0;
  double period_variance = 0;
  std::map<std::string, u64> tiers;                       // their parts of self.weight
  std::array<u64, profile::kStateNames.size()> states{};  // likewise
  size_t thread = 0;                                      // among Top::threads, if there are any
};

// All, but with waits not those of idle threads.
std::vector<u32> compared_stacks(const profile::Profile& profile);

// Of compared_stacks(). Native code that was inlined counts for the function that it is in, as JIT
// code must.
std::vector<HotSpot> hot_functions(const profile::Profile& profile);

struct Top {
  Measure measure;
  profile::Totals total;
  bool has_lines = false;  // Code without lines still has a spot for each function.
  std::vector<HotSpot> spots;
  // Only with waits. Each then has spots of its own, which are in this order.
  std::vector<profile::Thread> threads;
};

enum class Order : u8 { kSelf, kTotal };
Top rank(const profile::Profile& profile, bool by_lines, Order order);

}  // namespace jitinject::analysis
