#include "session/sites.h"

namespace jitinject::session {

u32 SiteTable::add(const Site& site) {
  const std::array<u32, 4> key{site.kind + (site.is_return ? 4U : 0U), site.within,
                               static_cast<u32>(site.offset), static_cast<u32>(site.offset >> 32)};
  const std::scoped_lock lock(mutex_);
  const u32 id = ids_.add(key);
  if (id == sites_.size()) sites_.push_back(site);
  return id;
}

// A profile has lines of JIT code, but no addresses. So all addresses of a line are one site.
u64 SiteFinder::start_of_line(model::FunctionId function, u64 offset) {
  const auto [entry, is_new] = lines_.try_emplace(function);
  std::vector<SourceLine>& lines = entry->second;
  if (is_new) functions_->read_lines(function, lines);
  const auto later = std::ranges::upper_bound(lines, offset, {}, &SourceLine::offset);
  return later == lines.begin() ? 0 : later[-1].offset;
}

Site SiteFinder::user_site(const model::Resolution& resolution, u64 address, bool is_return) {
  if (const model::Span* load = resolution.span) {
    const model::FunctionId function = functions_->origin_of(load->item);
    const Site exact{Site::kJit, is_return, function, address - load->range.begin};
    return {Site::kJit, false, function, start_of_line(function, exact.instruction())};
  }
  const model::Mapping* mapping = resolution.memory.of_code();
  if (!mapping || resolution.verdict == model::Verdict::kUnmapped) return {};
  // The kernel gives anonymous memory its address for an offset.
  const bool is_file = mapping->kind != model::Mapping::Kind::kAnonymous;
  return {Site::kMapped, is_return, index_.processes().id_of(*mapping),
          address - mapping->range.begin + (is_file ? mapping->file_offset : 0)};
}

SiteFinder::Found SiteFinder::look_up(model::ProcessId process, u64 address, u64 time, Role role) {
  const bool is_return = role == kReturn || role == kKernelReturn;
  const bool is_user = role == kRunning || role == kReturn;
  model::Resolution resolution{.times = Range::everything()};
  if (is_user && !perfdata::is_context_marker(address))
    resolution = index_.resolve(process, address, time);
  Site kernel_site{Site::kKernel, is_return, 0, address};
  if (!is_user) {
    const model::Cover cover = ksymbols_.find(address, time);
    if (cover.next) kernel_site.within = Site::kBeforeKsymbol;
    if (cover.current) kernel_site.within = cover.current->item + 1;
    resolution.times = cover.times;
  }
  Found found{address,
              resolution.times.begin,
              resolution.times.size(),
              0,
              process,
              role,
              static_cast<u32>(resolution.verdict)};
  if (table_) {
    found.site = table_->add(is_user ? user_site(resolution, address, is_return) : kernel_site);
  }
  return found;
}

}  // namespace jitinject::session
