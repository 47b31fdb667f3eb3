#include "collect/gap_counter.h"

namespace jitinject::collect {
namespace {

using advice::Missing;

std::string culprit_of(const NamedSite& site) {
  if (site.missing == Missing::kInterpretedName) return std::string(site.places.back().function);
  if (site.missing == Missing::kDebugData) return site.module->path + " (" + site.damage + ')';
  return site.module->path;
}

}  // namespace

GapCounter::GapCounter(std::span<const NamedSite> sites) : gap_at_(sites.size(), kNoGap) {
  for (size_t id = 0; id < sites.size(); ++id) {
    const NamedSite& site = sites[id];
    if (site.missing != Missing::kNothing)
      gap_at_[id] = gaps_.add({site.missing, culprit_of(site), !site.has_build_id});
  }
}

void GapCounter::add(Words stack, u64 samples) {
  auto& [by_cause, by_gap, noted] = parts_.local();
  by_cause.samples += samples;
  noted.clear();
  for (size_t depth = 0; depth < stack.size(); ++depth) {
    const u32 gap = gap_at_[stack[depth]];
    if (gap == kNoGap || std::ranges::count(noted, gap)) continue;
    const Missing cause = std::get<Missing>(gaps_[gap]);
    const auto has_same_cause = [&](u32 other) { return std::get<Missing>(gaps_[other]) == cause; };
    if (std::ranges::none_of(noted, has_same_cause)) by_cause.by_cause[cause].samples += samples;
    if (depth == 0) by_cause.by_cause[cause].own_samples += samples;
    by_gap.resize(gaps_.size());
    by_gap[gap] += samples;
    noted.push_back(gap);
  }
}

advice::NameGaps GapCounter::sum() {
  advice::NameGaps all;
  parts_.for_each([&](const Part& part) {
    all.samples += part.by_cause.samples;
    for (const auto& [cause, gap] : part.by_cause.by_cause) {
      all.by_cause[cause].samples += gap.samples;
      all.by_cause[cause].own_samples += gap.own_samples;
    }
    for (u32 gap = 0; gap < part.by_gap.size(); ++gap) {
      if (part.by_gap[gap] == 0) continue;
      const auto& [cause, culprit, lacks_build_id] = gaps_[gap];
      all.by_cause[cause].culprits[culprit] += part.by_gap[gap];
      all.by_cause[cause].lacks_build_id |= lacks_build_id;
    }
  });
  return all;
}

}  // namespace jitinject::collect
