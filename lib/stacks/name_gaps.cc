#include "stacks/name_gaps.h"

namespace jitinject::stacks {

GapCounter::GapCounter(std::span<const NamedSite> sites) : sites_(sites), has_gap_(sites.size()) {
  parallel_blocks(sites.size(), [&](size_t begin, size_t end) {
    for (size_t site = begin; site < end; ++site)
      has_gap_[site] = sites[site].missing != NamedSite::kNothing;
  });
}

void GapCounter::Part::add(Words stack, u64 samples) {
  gaps_.samples += samples;
  noted_.clear();
  for (size_t depth = 0; depth < stack.size(); ++depth) {
    if (!has_gap_[stack[depth]]) continue;
    const NamedSite& site = sites_[stack[depth]];
    bool is_new_cause = true;
    bool is_new_culprit = true;
    for (const NamedSite* other : noted_) {
      is_new_cause &= other->missing != site.missing;
      is_new_culprit &= other->missing != site.missing || other->module != site.module;
    }
    if (!is_new_culprit) continue;
    noted_.push_back(&site);

    NameGap& gap = gaps_.by_cause[site.missing];
    if (is_new_cause) gap.samples += samples;
    if (depth == 0) gap.own_samples += samples;
    if (site.missing == NamedSite::kInterpretedName) {
      gap.culprits[std::string(site.places.back().function)] += samples;
    } else if (site.missing == NamedSite::kDebugData) {
      gap.culprits[site.module->path + " (" + site.damage + ')'] += samples;
    } else {
      gap.culprits[site.module->path] += samples;
    }
    gap.lacks_build_id |= !site.has_build_id;
  }
}

NameGaps GapCounter::sum() {
  NameGaps all;
  parts_.for_each([&](const Part& part) {
    all.samples += part.gaps_.samples;
    for (const auto& [cause, gap] : part.gaps_.by_cause) {
      NameGap& sum = all.by_cause[cause];
      sum.samples += gap.samples;
      sum.own_samples += gap.own_samples;
      sum.lacks_build_id |= gap.lacks_build_id;
      for (const auto& [culprit, samples] : gap.culprits) sum.culprits[culprit] += samples;
    }
  });
  return all;
}

}  // namespace jitinject::stacks
