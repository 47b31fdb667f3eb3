#include "analysis/run.h"

#include <map>
#include <set>

namespace jitinject::analysis {

Run Run::of(std::string name, const profile::Profile& profile) {
  Top top = count_spots(profile, false);
  Run run{std::move(name),   profile.measure, profile.filters,
          profile.functions, profile.cpu,     profile.exit_status};
  run.codes = ById<profile::FunctionId, KnownCode>(profile.functions.size());
  for (const profile::Code& code : profile.codes) {
    KnownCode& known = run.codes[code.function];
    known.hash = std::max(known.hash, code.code_hash);
    const bool is_steady =
        code.is_compiled_once() ||
        (profile.functions[code.function].index && profile.tiers[code.tier].rank == Tier::kHighest);
    if (is_steady) known.size = code.size;
  }
  run.calls = calls_in(profile);
  for (const profile::Thread& thread : top.threads)
    run.threads.push_back({thread.name, thread.is_idle});
  if (run.threads.empty()) run.threads.emplace_back();
  run.spots = std::move(top.spots);
  for (HotSpot& spot : run.spots) spot.lines = decltype(spot.lines)();
  return run;
}

std::vector<HotSpot> Run::compared_functions() const {
  std::vector<HotSpot> sums(functions.size());
  for (const HotSpot& part : spots) {
    if (!threads[part.thread].is_compared) continue;
    HotSpot& sum = sums[number_of(part.spot.function)];
    sum.spot = part.spot;
    sum.cost += part.cost;
    sum.self += part.self;
    sum.total += part.total;
    std::ranges::transform(sum.causes, part.causes, sum.causes.begin(), std::plus{});
    std::ranges::transform(sum.states, part.states, sum.states.begin(), std::plus{});
    sum.weight_variance += part.weight_variance;
    sum.period_variance += part.period_variance;
  }
  std::erase_if(sums, [](const HotSpot& sum) { return sum.total.samples == 0; });
  return sums;
}

void choose_threads(std::span<Run> runs) {
  using Key = std::pair<std::string_view, size_t>;  // a name, and how many of that name are busier
  std::vector<std::pair<Key, Run::Thread*>> threads;
  std::set<Key> busy;
  for (Run& run : runs) {
    std::map<std::string_view, size_t> seen;
    for (Run::Thread& thread : run.threads) {
      threads.emplace_back(Key(thread.name, seen[thread.name]++), &thread);
      if (!thread.is_idle) busy.insert(threads.back().first);
    }
  }
  for (const auto& [key, thread] : threads) thread->is_compared = busy.contains(key);
}

}  // namespace jitinject::analysis
