#include "stacks/sites.h"

namespace jitinject::stacks {

u32 SiteTable::add(const Site& site) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = ids_.try_emplace(site, sites_.size());
  if (is_new) sites_.push_back(site);
  return entry->second;
}

SiteFinder::Found SiteFinder::look_up(model::ProcessId process, u64 address, u64 time, Role role) {
  const bool is_return = role == kReturn || role == kKernelReturn;
  Site site{Site::kKernel, is_return, 0, address};
  model::Resolution resolution{.times = Range::everything()};
  if (role == kRunning || role == kReturn) {
    resolution = code_.index().resolve(process, address, time);
    const model::Mapping* mapping = resolution.memory.mapping;
    if (const model::Span* load = resolution.span) {
      site = {Site::kJit, is_return, load->item, address - load->range.begin};
    } else if (mapping && resolution.verdict != model::Verdict::kUnmapped) {
      // The kernel gives anonymous memory its address for an offset.
      const bool is_file = mapping->kind != model::Mapping::Kind::kAnonymous;
      site = {Site::kMapped, is_return,
              static_cast<u32>(mapping - recording_.processes().mappings().data()),
              address - mapping->range.begin + (is_file ? mapping->file_offset : 0)};
    } else {
      site = {};
    }
  }
  return {address,
          resolution.times.begin,
          resolution.times.size(),
          table_.add(site),
          process,
          role,
          static_cast<u32>(resolution.verdict)};
}

}  // namespace jitinject::stacks
