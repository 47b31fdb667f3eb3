#include "analysis/calls.h"

#include "analysis/sums_by.h"
#include "profile/charge.h"

namespace jitinject::analysis {
namespace {

using profile::FunctionId;
using CallSums = SumsBy<std::tuple<FunctionId, FunctionId, bool>, profile::Totals>;

void add_calls(const profile::Profile& profile, const profile::Charge& charge,
               profile::StackId stack, CallSums& sums) {
  constexpr size_t kMostCallers = 4;
  std::array<FunctionId, 1 + kMostCallers> seen{charge.function};
  size_t count = 1;
  u32 call = charge.inner_calls;
  for (const profile::LocationId id :
       profile.locations_of(stack) | std::views::drop(charge.depth)) {
    const profile::Location& location = profile.locations[id];
    for (; call < profile.call_count(location); ++call) {
      const FunctionId caller = profile.call_at(location, call).function;
      // The runtime's frames stand between an interpreted function and its caller.
      const bool is_skipped = profile.functions[caller].role > Role::kModule ||
                              std::ranges::count(std::span(seen).first(count), caller);
      if (is_skipped) continue;
      sums[{charge.function, caller, count == 1}] += profile.stacks.totals(stack);
      seen[count++] = caller;
      if (count == seen.size()) return;
    }
    call = 0;
  }
}

}  // namespace

std::vector<Call> calls_in(const profile::Profile& profile) {
  constexpr u64 kSmallestPart = 2000;
  const profile::Charger charger(profile);
  PerWorker<CallSums> parts;
  parallel_blocks(profile.stacks.size(), [&](size_t begin, size_t end) {
    CallSums& sums = parts.local();
    for (u32 number = begin; number < end; ++number) {
      const profile::StackId stack{number};
      profile.stacks.prefetch_after(stack);
      if (const profile::Charge charge = charger.charge(stack); !charge.is_to_row())
        add_calls(profile, charge, stack, sums);
    }
  });
  CallSums all;
  parts.for_each([&](const CallSums& part) {
    part.for_each([&](const auto& key, const profile::Totals& cost) { all[key] += cost; });
  });

  std::vector<Call> calls;
  all.for_each([&](const auto& key, const profile::Totals& cost) {
    const auto [callee, caller, is_direct] = key;
    if (cost.weight > profile.total.weight / kSmallestPart)
      calls.push_back({callee, caller, is_direct, cost});
  });
  // The threads met them in any order.
  std::ranges::sort(calls, {}, [](const Call& call) {
    return std::tuple(call.callee, call.caller, call.is_direct);
  });
  return calls;
}

}  // namespace jitinject::analysis
