#include "stacks/merger.h"

#include <atomic>

#include "base/first_uses.h"
#include "base/text.h"
#include "stacks/site_locations.h"

namespace jitinject::stacks {
namespace {

using profile::StackTally;

NamedSite cut_mark() {
  return {.module = std::make_shared<const profile::Module>(profile::Module{"[unknown]"}),
          .places = {dwarf::SourcePlace{"[cut]"}}};
}

}  // namespace

struct Merger::Survey {
  GapCounter gaps;
  FirstUses heads;
  FirstUses sites;
  std::array<profile::Totals, StackTally::kShards> in_focus;
  std::atomic<u64> out_of_focus;
};

Merger::Merger(const recording::Recording& recording, const Options& options, StackCounter& counted,
               u64 deepest_chain)
    : recording_(recording),
      options_(options),
      counted_(counted),
      heads_(counted.heads()),
      gets_cut_mark_(heads_.size()),
      owners_(heads_.size()) {
  for (size_t head = 0; options.mark_cut && head < heads_.size(); ++head) {
    const u32 cut_at = heads_[head].cut_at;
    gets_cut_mark_[head] =
        cut_at == session::ResolvedSample::kCut || (cut_at != 0 && cut_at >= deepest_chain);
  }
}

bool Merger::is_in_focus(const Stack& stack) const {
  return in_focus_.empty() ||
         std::ranges::any_of(stack.key.subspan(1), [&](u32 site) { return in_focus_[site]; });
}

Words Merger::without_leaves(const Stack& stack) const {
  const Words sites = stack.key.subspan(1);
  return sites.subspan(std::min<size_t>(options_.drop_leaf, sites.size()));
}

// Calls visit(site) for the frames that the profile gets, innermost first.
template <class Visit>
void Merger::for_each_frame(const Stack& stack, const Visit& visit) const {
  const Bytes is_dropped = is_dropped_;
  for (const u32 site : without_leaves(stack)) {
    if (is_dropped.empty() || !is_dropped[site]) visit(site);
  }
  if (gets_cut_mark_[stack.key.front()]) visit(locations_.size() - 1);
}

void Merger::survey(size_t shard, Survey& found) const {
  GapCounter::Part& gaps = found.gaps.local();
  profile::Totals in_focus;
  u64 out_of_focus = 0;
  counted_.stacks().for_each_in(shard, [&](const Stack& stack) {
    if (!is_in_focus(stack)) {
      out_of_focus += stack.totals.samples;
      return;
    }
    in_focus += stack.totals;
    gaps.add(without_leaves(stack), stack.totals.samples);
    found.heads.note(stack.key.front(), stack.position);
    // No record is shorter than its header, and no stack has this many frames.
    constexpr unsigned kDepthBits = 18;
    u64 when = stack.position / perfdata::kRecordHeaderSize << kDepthBits;
    for_each_frame(stack, [&](u32 site) { found.sites.note(site, when++); });
  });
  found.in_focus[shard] = in_focus;
  found.out_of_focus += out_of_focus;
}

profile::Owner Merger::owner_of(const StackHead& head) const {
  profile::Owner owner{head.pid, head.tid};
  owner.thread = printable(recording_.threads().text(head.thread_name, head.tid));
  owner.process = printable(recording_.processes()[head.process].name);
  owner.state = head.state;
  owner.running_time = counted_.running_time(head.tid);
  if (owner.process.empty()) owner.process = owner.thread;
  for (const std::string& label : head.labels) owner.labels.push_back(printable(label));
  return owner;
}

NameGaps Merger::add_names(std::vector<NamedSite> sites, profile::Profile& profile,
                           Omissions& omissions) {
  sites.push_back(cut_mark());
  SiteLocations site_locations(sites);
  locations_.resize(sites.size());
  if (options_.selection.focus) in_focus_ = site_locations.in_focus(options_);
  if (options_.drop_native || options_.drop_unnamed) {
    is_dropped_.reserve(sites.size());
    for (const NamedSite& site : sites)
      is_dropped_.push_back(options_.drops(site.kind, site.has_name()));
  }

  Survey found{GapCounter(sites), FirstUses(heads_.size()), FirstUses(sites.size())};
  parallel_for(StackTally::kShards, [&](size_t shard) { survey(shard, found); });
  for (const profile::Totals& totals : found.in_focus) profile.total += totals;
  omissions.filtered[Omissions::kFocus] += found.out_of_focus;
  profile.times.include(counted_.times());
  for (const u32 head : found.heads.in_order())
    owners_[head] = profile.owners.add(owner_of(heads_[head]));
  site_locations.add(found.sites.in_order(), profile, locations_);
  return found.gaps.sum();
}

std::vector<u32> Merger::move_stacks(StackTally& merged, u64 first_position) {
  StackTally& counted = counted_.stacks();
  std::vector<u32> new_ids(counted.id_limit(), profile::Timeline::kNoStack);
  PerWorker<StackTally::Batch> batches;
  parallel_for(StackTally::kShards, [&](size_t shard) {
    StackTally::Batch& batch = batches.local();
    std::vector<StackTally::Id> ids;
    const auto add_batch = [&] {
      merged.add(batch);
      for (size_t row = 0; row < ids.size(); ++row) new_ids[ids[row]] = batch.id(row);
      batch.clear();
      ids.clear();
    };
    counted.for_each_in(shard, [&](const Stack& stack) {
      if (!is_in_focus(stack)) return;
      const std::span<u32> key = batch.begin_stack(stack.key.size() + 1);
      size_t size = 0;
      key[size++] = owners_[stack.key.front()];
      for_each_frame(stack, [&](u32 site) { key[size++] = locations_[site]; });
      batch.end_stack(size, stack.totals, first_position + stack.position);
      ids.push_back(stack.id);
      if (ids.size() == StackTally::Batch::kGoodSize) add_batch();
    });
    add_batch();
    counted.clear(shard);  // so that the stacks are never there twice
  });
  return new_ids;
}

}  // namespace jitinject::stacks
