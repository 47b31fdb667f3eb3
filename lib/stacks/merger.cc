#include "stacks/merger.h"

#include <fmt/format.h>

#include "base/text.h"

namespace jitinject::stacks {

namespace {

bool stands_in(const NamedSite& site, const dwarf::SourcePlace& place) {
  return !site.has_name() && &place == &site.places.back();
}

auto name_key(const NamedSite& site, const dwarf::SourcePlace& place) {
  const std::string_view name = stands_in(site, place) ? site.stand_in : place.function;
  return std::tuple(static_cast<const void*>(name.data()), name.size(), place.file, site.is_stub,
                    site.first_file, &place == &site.places.back() ? site.start : 0);
}

}  // namespace

std::vector<std::string_view> Merger::function_names(std::span<const NamedSite> sites) {
  std::set<std::pair<const char*, size_t>> seen;  // by address, since a name can be long
  std::vector<std::string_view> names;
  for (const NamedSite& site : sites) {
    for (const dwarf::SourcePlace& place : site.places) {
      const std::string_view name = place.function;
      if (name.starts_with('_') && seen.emplace(std::to_address(name.begin()), name.size()).second)
        names.push_back(name);
    }
  }
  return names;
}

profile::Function Merger::function_at(const NamedSite& site,
                                      const dwarf::SourcePlace& place) const {
  if (stands_in(site, place))
    return {printable(site.stand_in), {}, printable(place.file), site.kind, {}, false};
  std::string name = demangle_(place.function);
  const std::string mangled = name == place.function ? "" : printable(place.function);
  if (name.empty()) name = "[inlined]";
  if (site.is_stub) name += "@plt";
  const bool has_start = site.start != 0 && &place == &site.places.back();
  return {printable(name), mangled, printable(place.file), site.kind,
          has_start ? fmt::format("{:#x}", site.start) : printable(site.first_file)};
}

// This adds nothing to the profile, which must have no name of a stack that is left out.
bool Merger::is_in_focus(u32 site) {
  std::optional<bool>& known = focus_by_site_[site];
  if (known) return *known;
  const auto matches = [&](const dwarf::SourcePlace& place) {
    const auto [entry, is_new] = focus_by_name_.try_emplace(name_key(sites_[site], place));
    if (is_new) entry->second = options_.is_in_focus(function_at(sites_[site], place));
    return entry->second;
  };
  return known.emplace(std::ranges::any_of(sites_[site].places, matches));
}

u32 Merger::add_location(u32 site) {
  const NamedSite& named = sites_[site];
  profile::Location location{profile_.modules.add(*named.module), named.address, {}};
  for (const dwarf::SourcePlace& place : named.places) {
    const auto [entry, is_new] = functions_.try_emplace(name_key(named, place));
    if (is_new) entry->second = profile_.functions.add(function_at(named, place));
    location.lines.push_back({entry->second, place.line});
  }
  return profile_.locations.add(std::move(location));
}

u32 Merger::enter_owner(Words head) {
  const u32 id = heads_.add(head);
  if (id < owners_.size()) return owners_[id];

  profile::Owner owner{head[kPidWord], head[kTidWord]};
  owner.thread = printable(recording_.threads().text(head[kThreadNameWord], owner.tid));
  owner.process = printable(recording_.processes()[head[kProcessWord]].name);
  owner.state = static_cast<profile::State>(head[kStateWord]);
  owner.running_time = counted_.running_time(owner.tid);
  if (owner.process.empty()) owner.process = owner.thread;
  for (const u32 value : head.subspan(kFirstLabelWord))
    owner.labels.push_back(printable(counted_.label_value(value)));
  return owners_.emplace_back(profile_.owners.add(std::move(owner)));
}

u32 Merger::enter_cut_mark() {
  if (cut_mark_) return *cut_mark_;
  const profile::Line line{profile_.functions.add({"[cut]"})};
  return cut_mark_.emplace(
      profile_.locations.add({profile_.modules.add({"[unknown]"}), 0, {line}}));
}

std::vector<u32> Merger::merge(u64 deepest_chain, Omissions& omissions, NameGaps& gaps) {
  const profile::StackTable& stacks = counted_.stacks();
  const size_t head_size = kFirstLabelWord + options_.labels.size();

  std::vector<u32> numbers(stacks.size(), profile::Timeline::kNoStack);
  std::vector<u32> key;
  for (u32 stack = 0; stack < stacks.size(); ++stack) {
    const profile::Totals& totals = stacks.totals[stack];
    Words sites = stacks.keys[stack].subspan(head_size);
    if (options_.selection.focus &&
        std::ranges::none_of(sites, [&](u32 site) { return is_in_focus(site); })) {
      omissions.filtered[Omissions::kFocus] += totals.samples;
      continue;
    }

    sites = sites.subspan(std::min<size_t>(options_.drop_leaf, sites.size()));
    gaps.add(sites, totals.samples, sites_);
    key = {enter_owner(stacks.keys[stack].first(head_size))};
    for (const u32 site : sites) {
      if (!options_.drops(sites_[site].kind, sites_[site].has_name())) key.push_back(enter(site));
    }
    const u32 cut_at = stacks.keys[stack][kCutWord];
    const bool is_cut =
        cut_at == session::ResolvedSample::kCut || (cut_at != 0 && cut_at >= deepest_chain);
    if (options_.mark_cut && is_cut) key.push_back(enter_cut_mark());
    numbers[stack] = profile_.stacks.add(key, totals);
    profile_.total += totals;
  }
  profile_.times.include(counted_.times());
  return numbers;
}

}  // namespace jitinject::stacks
