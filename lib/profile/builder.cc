#include "profile/builder.h"

#include <unordered_map>

#include "base/error.h"
#include "base/first_uses.h"
#include "base/prefetch.h"

namespace jitinject::profile {
namespace {

constexpr u32 kDropped = Remapping::kDropped;

// The codes and inlined functions of a draft in which one of some patterns has a match.
class Matches {
 public:
  // A function is tried by its own name, and compiled code also by its symbol.
  Matches(const Draft& draft, const Identities& identities, std::span<const Pattern> patterns,
          bool tries_files)
      : codes_(draft.codes.size()), inlined_(identities.inlined.size()) {
    const auto has_match = [&](const std::string& text) {
      return std::ranges::any_of(patterns,
                                 [&](const Pattern& pattern) { return pattern.is_found_in(text); });
    };
    parallel_for_slow(codes_.size(), [&](u32 number) {
      const CodeId id{number};
      const Code& code = draft.codes[id];
      const Function& function = identities.of_codes[id].function;
      const std::string& file =
          function.file.empty() ? draft.files[code.first_file] : function.file;
      codes_[id] = has_match(code.name()) ||
                   (function.name != code.name() && has_match(function.name)) ||
                   (tries_files && !file.empty() && has_match(file));
    });
    parallel_for_slow(inlined_.size(), [&](u32 number) {
      const Function& function = identities.inlined[FunctionId{number}];
      inlined_[FunctionId{number}] =
          has_match(function.name) ||
          (tries_files && !function.file.empty() && has_match(function.file));
    });
  }

  bool has(CodeId code) const { return codes_[code]; }
  bool has(const Frame& frame) const { return inlined_[frame.function]; }
  ById<LocationId, u8> in_locations(const Draft& draft) const {
    ById<LocationId, u8> locations;
    locations.reserve(draft.locations.size());
    for (const Location& location : draft.locations) {
      locations.append(
          has(location.code) ||
          std::ranges::any_of(location.inlined, [&](const Frame& frame) { return has(frame); }));
    }
    return locations;
  }

 private:
  ById<CodeId, u8> codes_;
  ById<FunctionId, u8> inlined_;
};

// Takes the hidden frames out of a location. Returns false if none is left.
bool hide_frames(Location& location, const Matches& hidden, Draft& draft, Identities& identities) {
  std::erase_if(location.inlined, [&](const Frame& frame) { return hidden.has(frame); });
  if (!hidden.has(location.code)) return true;
  if (location.inlined.empty()) return false;
  // The outermost function that was inlined takes the place of the one that it was inlined into.
  const Frame outer = location.inlined.back();
  location.inlined.pop_back();
  const ModuleId module = draft.codes[location.code].module;
  const Function& function = identities.inlined[outer.function];
  Code code{.symbol = draft.functions[outer.function].name,
            .module = module,
            .kind = function.kind,
            .runtime = draft.codes[location.code].runtime,
            .demangled = function.name};
  if (function.kind == CodeKind::kJit) code.declared = outer.function;
  location.code = draft.codes.append(std::move(code));
  identities.of_codes.append(
      {inlined_in(draft.modules[module], function), {}, runtimes::FirstFile::kUnrelated});
  location.file = outer.file;
  location.line = outer.line;
  return true;
}

// Says what is dropped. What is kept has no new number yet.
Remapping plan(Draft& draft, Identities& identities, const Selection& selection) {
  Remapping remapping{ById<OwnerId, u32>(draft.owners.size()),
                      ById<LocationId, u32>(draft.locations.size())};
  remapping.dropped_leaves = selection.drop_leaf;
  if (selection.focus)
    remapping.required =
        Matches(draft, identities, {&*selection.focus, 1}, false).in_locations(draft);
  if (!selection.ignore.empty())
    remapping.forbidden = Matches(draft, identities, selection.ignore, true).in_locations(draft);
  if (!selection.drops_frames()) return remapping;
  const Matches hidden(draft, identities, selection.hide, true);
  for (const LocationId id : draft.locations.ids()) {
    Location& location = draft.locations[id];
    if (selection.drops(identities.of_codes[location.code].function) ||
        !hide_frames(location, hidden, draft, identities))
      remapping.locations[id] = kDropped;
  }
  return remapping;
}

// What the stacks that are kept add up to and use.
struct Survey {
  Totals total;
  FilterCounts filtered;
  BigArray<u32> owners;  // in the order of their first use, as are the locations
  BigArray<u32> locations;
};

Survey survey(const Draft& draft, const Selection& selection, const Remapping& remapping,
              const Builder::OnKept& on_kept) {
  ById<OwnerId, std::optional<Filter>> filters;
  for (const Owner& owner : draft.owners)
    filters.append(selection.filter_thread(owner.pid, owner.tid, [&] { return owner.thread; }));
  const bool drops_frames = selection.drops_frames();
  FirstUses owners(draft.owners.size());
  FirstUses locations(draft.locations.size());
  std::vector<std::pair<Totals, FilterCounts>> sums(StackTally::kShards);
  parallel_for(StackTally::kShards, [&](size_t shard) {
    Totals total;
    FilterCounts filtered;
    draft.stacks.for_each_in(shard, [&](const StackTally::Stack& stack) {
      std::optional<Filter> filter = filters[stack.key.owner()];
      if (!filter && !remapping.has_required(stack.key)) filter = Filter::kFocus;
      if (!filter && remapping.has_forbidden(stack.key)) filter = Filter::kIgnore;
      if (filter) {
        filtered[*filter] += stack.totals.samples;
        return;
      }
      total += stack.totals;
      const Words kept = remapping.above_leaves(stack.key);
      if (on_kept) on_kept(kept, stack.totals.samples);
      owners.note(number_of(stack.key.owner()), stack.position);
      constexpr unsigned kDepthBits = 18;  // No stack has this many frames.
      u64 when = stack.position << kDepthBits;
      for (const u32 number : kept) {
        if (!drops_frames || remapping.locations[LocationId{number}] != kDropped)
          locations.note(number, when++);
      }
    });
    sums[shard] = {total, filtered};
  });
  Survey found{.owners = owners.in_order(), .locations = locations.in_order()};
  for (const auto& [total, filtered] : sums) {
    found.total += total;
    found.filtered += filtered;
  }
  return found;
}

bool periods_differ(const Profile& profile) {
  if (profile.total.samples == 0) return false;
  const u64 period = profile.total.period / profile.total.samples;
  return parallel_sum<u64>(profile.stacks.size(), [&](u32 number, u64& others) {
           const Totals& totals = profile.stacks.totals(StackId{number});
           others += totals.period != period * totals.samples;
         }) != 0;
}

}  // namespace

// Moves a draft's records into the profile, each when a location first needs it.
class Builder::Copier {
 public:
  Copier(Builder& builder, Draft& draft, Identities& identities)
      : to_(builder),
        draft_(draft),
        identities_(identities),
        modules_(draft.modules.size()),
        files_(draft.files.size()),
        codes_(draft.codes.size()) {}

  LocationId copy(LocationId id) {
    Location location = std::move(draft_.locations[id]);
    location.code = copy(location.code);
    location.file = copy(location.file);
    for (Frame& frame : location.inlined) {
      frame.function = copy(frame.function, to_.codes_[location.code].module);
      frame.file = copy(frame.file);
    }
    return to_.locations_.add(std::move(location));
  }

 private:
  ModuleId copy(ModuleId id) {
    std::optional<ModuleId>& copied = modules_[id];
    return copied ? *copied : copied.emplace(to_.modules_.add(std::move(draft_.modules[id])));
  }

  FileId copy(FileId id) {
    std::optional<FileId>& copied = files_[id];
    return copied ? *copied : copied.emplace(to_.files_.add(std::move(draft_.files[id])));
  }

  CodeId copy(CodeId id) {
    std::optional<CodeId>& copied = codes_[id];
    if (copied) return *copied;
    Code code = std::move(draft_.codes[id]);
    code.module = copy(code.module);
    code.first_file = copy(code.first_file);
    if (code.declared) code.declared = copy(*code.declared, code.module);
    const CodeId new_id = copied.emplace(to_.codes_.add(std::move(code)));
    if (to_.parsed_.size() < to_.codes_.size()) to_.parsed_.append(&identities_.of_codes[id]);
    return new_id;
  }

  FunctionId copy(FunctionId id, ModuleId module) {
    const auto [entry, is_new] =
        inlined_.try_emplace((u64{number_of(module)} << 32) | number_of(id));
    if (is_new)
      entry->second = to_.functions_.add(inlined_in(to_.modules_[module], identities_.inlined[id]));
    return entry->second;
  }

  Builder& to_;
  Draft& draft_;
  Identities& identities_;
  ById<ModuleId, std::optional<ModuleId>> modules_;
  ById<FileId, std::optional<FileId>> files_;
  ById<CodeId, std::optional<CodeId>> codes_;
  std::unordered_map<u64, FunctionId> inlined_;
};

Builder::Builder() {
  files_.add({});
  for (const auto& [name, role] : kRows)
    functions_.add({.name = std::string(name), .kind = CodeKind::kMarker, .role = role});
}

LocationId Builder::cut_mark() {
  const ModuleId module = modules_.add({std::string(Module::kUnknown)});
  const CodeId code = codes_.add({"[cut]", module, CodeKind::kMarker});
  if (parsed_.size() < codes_.size()) {
    auto& own = parsed_by_draft_.emplace_back();
    parsed_.append(&own[own.append(
        {{.name = codes_[code].symbol, .kind = CodeKind::kMarker, .role = Role::kMarker}})]);
  }
  return locations_.add({code});
}

Builder::Added Builder::add(Draft draft, const std::string& name, const Selection& selection,
                            const OnKept& on_kept) {
  Identities identities = identify(draft);
  Remapping remapping = plan(draft, identities, selection);
  const Survey found = survey(draft, selection, remapping, on_kept);
  total_ += found.total;
  // pprof's values are signed. Only an absurd --weight or a damaged file gets here.
  if (std::max({total_.samples, total_.period, total_.weight}) > INT64_MAX) {
    throw Error(name,
                std::string(total_.weight > INT64_MAX ? "the weights" : "the periods or counts") +
                    " add up to more than the limit of 2^63");
  }

  codes_.reserve(codes_.size() + draft.codes.size());
  locations_.reserve(locations_.size() + found.locations.size());
  Copier copier(*this, draft, identities);
  for (size_t i = 0; i < found.locations.size(); ++i) {
    constexpr size_t kAhead = 8;
    if (i + kAhead < found.locations.size())
      fetch_soon(&draft.locations[LocationId{found.locations[i + kAhead]}]);
    const LocationId id{found.locations[i]};
    remapping.locations[id] = number_of(copier.copy(id));
  }
  remapping.owners = ById<OwnerId, u32>(draft.owners.size(), kDropped);
  if (selection.mark_cut) remapping.roots = remapping.owners;
  for (const OwnerId id : as_ids<OwnerId>(std::span(found.owners))) {
    if (selection.mark_cut && draft.owners[id].is_cut) remapping.roots[id] = number_of(cut_mark());
    remapping.owners[id] = number_of(owners_.add(std::move(draft.owners[id])));
  }
  parsed_by_draft_.push_back(std::move(identities.of_codes));
  // The draft's names make room for the new stacks.
  static_cast<Records&>(draft) = {};

  const u64 first_position = std::exchange(next_position_, next_position_ + draft.position_limit);
  return {found.filtered, remap(draft.stacks, remapping, stacks_, first_position)};
}

Profile Builder::finish(Description description, std::optional<Timeline> timeline) && {
  Profile profile{std::move(description)};
  profile.modules = std::move(modules_).values();
  profile.files = std::move(files_).values();
  profile.codes = std::move(codes_).values();
  profile.locations = std::move(locations_).values();
  profile.owners = std::move(owners_).values();

  borrow_files(profile, parsed_);
  Interner<Tier, TierId> tiers;
  tiers.add({});
  functions_.reserve(functions_.size() + profile.codes.size());
  for (const CodeId id : profile.codes.ids()) {
    profile.codes[id].function = functions_.add(std::move(parsed_[id]->function));
    profile.codes[id].tier = tiers.add(std::move(parsed_[id]->tier));
  }
  parsed_by_draft_.clear();
  profile.functions = std::move(functions_).values();
  profile.tiers = std::move(tiers).values();

  auto [stacks, numbers] = std::move(stacks_).in_order();
  profile.stacks = std::move(stacks);
  profile.total = total_;
  profile.timeline = std::move(timeline);
  if (profile.timeline) profile.timeline->renumber(numbers);

  // perf varies an event's period to keep its rate, and then a count of samples says little.
  Measure& measure = profile.measure;
  if (measure.counts_samples() && periods_differ(profile)) {
    measure.is_by_period = true;
    measure.unit = measure.period_unit();
  }
  // An export that was made without weights can still be given these.
  if (measure.is_by_period || measure.formula == "period") {
    profile.stacks.weigh_by_period();
    profile.total.weight = profile.total.period;
  }
  return profile;
}

}  // namespace jitinject::profile
