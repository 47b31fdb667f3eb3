#include "session/site_finder.h"

#include <bit>

namespace jitinject::session {
namespace {

// Of each half of the cache.
unsigned slot_bits_for(const recording::Recording& recording) {
  constexpr size_t kForAllWorkers = 32 * kMiB;
  constexpr size_t kFewest = 1024;
  constexpr size_t kMost = 65536;
  const size_t bytes = std::min<u64>(kForAllWorkers, recording.scan().size()) / worker_count();
  return std::bit_width(std::clamp(bytes / (2 * sizeof(SiteFinder::Found)), kFewest, kMost)) - 1;
}

// Four counts in one word. A chain has fewer than 2^16 frames.
constexpr u64 kNamed = 1;
constexpr u64 kJit = u64{1} << 16;
constexpr u64 kInCode = u64{1} << 32;
constexpr u64 kJunk = u64{1} << 48;

u64 counts_for(const SiteFinder::Found& found) {
  static constexpr auto kByVerdict = [] {
    std::array<u64, model::kAddressClassCount> counts{};
    for (size_t i = 0; i < counts.size(); ++i) {
      const auto address_class = static_cast<model::AddressClass>(i);
      counts[i] = (is_named(address_class) * kNamed) + (is_jit(address_class) * kJit) +
                  (is_code(address_class) * kInCode);
    }
    return counts;
  }();
  return kByVerdict[found.class_bits] + (perfdata::is_context_marker(found.key) * kJunk);
}

u16 count_of(u64 unit, u64 counts) { return counts / unit; }

}  // namespace

SiteFinder::SiteFinder(const Session& session, SiteTable* table)
    : index_(session.code().index()),
      ksymbols_(session.recording().ksymbols()),
      functions_(session.functions().reader()),
      table_(table),
      slot_bits_(slot_bits_for(session.recording())),
      cache_(size_t{2} << slot_bits_),
      last_mapping_(index_.processes()) {}

u32 SiteFinder::add_user_site(const model::Resolution& resolution, u64 address, bool is_return) {
  if (const model::Span* load = resolution.span) {
    return table_->add_line(
        {Site::kJit, is_return, functions_->origin_of(load->item), address - load->range.begin},
        *functions_);
  }
  const model::Mapping* mapping = resolution.memory.of_code();
  if (!mapping || resolution.address_class == model::AddressClass::kUnmapped)
    return table_->add({});
  // The kernel gives anonymous memory its address for an offset.
  const bool is_file = mapping->kind != model::Mapping::Kind::kAnonymous;
  return table_->add({Site::kMapped, is_return, index_.processes().id_of(*mapping),
                      address - mapping->range.begin + (is_file ? mapping->file_offset : 0)});
}

SiteFinder::Found SiteFinder::look_up(model::ProcessId process, u64 address, u64 time, Use use) {
  const bool is_return = use == kReturn || use == kKernelReturn;
  const bool is_user = use == kRunning || use == kReturn;
  model::Resolution resolution{.times = Range::everything()};
  if (is_user && !perfdata::is_context_marker(address))
    resolution = index_.resolve(process, address, time, last_mapping_.at(process, address, time));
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
              use,
              static_cast<u32>(resolution.address_class)};
  if (table_)
    found.site = is_user ? add_user_site(resolution, address, is_return) : table_->add(kernel_site);
  return found;
}

ChainCounts SiteFinder::find_chain(model::ProcessId process, Bytes chain, u64 time, Use callers,
                                   std::vector<u32>& sites) {
  const size_t depth = (chain.size() / sizeof(u64)) - 1;  // of the callers
  const auto caller = [&](size_t from_root) {
    return load<u64>(&chain[(depth - from_root) * sizeof(u64)]);
  };
  const u64 leaf = load<u64>(chain.data());

  sites.resize(sites.size() + depth + 1);
  auto site = sites.end();

  std::vector<Memo::Frame>& frames = memo_.frames;
  if (memo_.process != process || memo_.use != callers || !memo_.times.contains(time)) {
    memo_.depth = 0;
    memo_.process = process;
    memo_.use = callers;
    memo_.times = Range::everything();
  }
  size_t known = 0;
  for (const size_t most = std::min(depth, memo_.depth);
       known < most && frames[known].address == caller(known); ++known)
    *--site = frames[known].site;

  if (frames.size() < depth) frames.resize(depth);
  memo_.depth = depth;
  u64 counts = known ? frames[known - 1].counts : 0;
  Range times = memo_.times;
  for (; known < depth; ++known) {
    const Found& found = find(process, caller(known), time, callers);
    times.intersect({found.from_time, found.from_time + found.duration});
    frames[known] = {found.key, counts += counts_for(found), *--site = found.site};
  }
  memo_.times = times;
  const bool has_caller =
      depth > 0 && count_of(kInCode, counts - (depth > 1 ? frames[depth - 2].counts : 0));

  const Found& found = find(process, leaf, time, kRunning);
  *--site = found.site;
  counts += counts_for(found);
  return {count_of(kNamed, counts), count_of(kJit, counts), count_of(kInCode, counts),
          count_of(kJunk, counts), has_caller};
}

}  // namespace jitinject::session
