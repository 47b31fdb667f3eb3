#include "stacks/name_gaps.h"

namespace jitinject::stacks {

void NameGaps::add(Words stack, u64 its_samples, std::span<const NamedSite> sites) {
  samples += its_samples;
  std::vector<const NamedSite*> noted;
  for (size_t depth = 0; depth < stack.size(); ++depth) {
    const NamedSite& site = sites[stack[depth]];
    if (site.missing == NamedSite::kNothing) continue;
    bool is_new_cause = true;
    bool is_new_culprit = true;
    for (const NamedSite* other : noted) {
      is_new_cause &= other->missing != site.missing;
      is_new_culprit &= other->missing != site.missing || other->module != site.module;
    }
    if (!is_new_culprit) continue;
    noted.push_back(&site);

    NameGap& gap = by_cause[site.missing];
    if (is_new_cause) gap.samples += its_samples;
    if (depth == 0) gap.own_samples += its_samples;
    const bool is_interpreter = site.missing == NamedSite::kInterpretedName;
    gap.culprits[is_interpreter ? std::string(site.places.back().function) : site.module->path] +=
        its_samples;
    gap.lacks_build_id |= !site.has_build_id;
  }
}

}  // namespace jitinject::stacks
