#include "collect/recorded_stacks.h"

#include <fmt/format.h>

#include <numeric>

#include "base/text.h"
#include "collect/stack_counter.h"

namespace jitinject::collect {
namespace {

using profile::CodeId;
using profile::FileId;
using profile::FunctionId;
using profile::ModuleId;

struct Counted {
  session::Coverage coverage;
  std::vector<NamedSite> sites;
};

Counted count_and_name(session::Session& session, std::string_view pass,
                       const std::vector<size_t>& events, StackCounter& counter, Namer& namer,
                       Passes& passes) {
  Counted counted;
  counted.sites = namer.name(session, [&](session::SiteTable& table) {
    counted.coverage = session::walk_samples(
        session, {pass, [&] { return counter.make_consumer(); }, events, &table}, passes);
    passes.begin("name");
  });
  return counted;
}

// Gives a draft a location for each site. Texts are compared by where they lie, so that a long name
// is read once, and not once for each site.
class LocationMaker {
 public:
  explicit LocationMaker(profile::Draft& draft) : draft_(draft) { files_.add(place_of({})); }

  void add(const NamedSite& site) {
    const SourcePosition& outer = site.places.back();
    profile::Location location{code_of(site), file_of(outer.file), outer.line, site.address};
    for (const SourcePosition& inner : std::span(site.places).first(site.places.size() - 1))
      location.inlined.push_back({function_of(inner), file_of(inner.file), inner.line});
    draft_.locations.append(std::move(location));
  }

 private:
  using Place = std::pair<const void*, size_t>;
  static Place place_of(std::string_view text) {
    return {text.empty() ? nullptr : std::to_address(text.begin()), text.size()};
  }

  FileId file_of(std::string_view path) {
    const FileId id = files_.add(place_of(path));
    if (draft_.files.size() < files_.size()) draft_.files.append(printable(path));
    return id;
  }

  FunctionId function_of(const SourcePosition& place) {
    const FunctionId id =
        functions_.add(place.declaration ? Place(place.declaration, 0) : place_of(place.function));
    if (draft_.functions.size() < functions_.size()) {
      draft_.functions.append(place.declaration ? profile::function_declared_as(*place.declaration)
                                                : Function{printable(place.function)});
    }
    return id;
  }

  CodeId code_of(const NamedSite& site) {
    const ModuleId module = modules_.add(site.module.get());
    if (draft_.modules.size() < modules_.size()) draft_.modules.append(*site.module);
    const std::string_view symbol = site.has_name() ? site.places.back().function : site.stand_in;
    const auto [address, size] = place_of(symbol);
    const FileId first_file = file_of(site.first_file);
    const CodeId id =
        codes_.add({address, size, module, site.start, site.is_stub, first_file, site.runtime});
    if (draft_.codes.size() < codes_.size()) {
      draft_.codes.append({printable(symbol), module, site.kind, site.has_name(), site.is_stub,
                           first_file, site.start, site.runtime, site.code_hash, site.size});
      if (site.places.back().declaration)
        draft_.codes[id].declared = function_of(site.places.back());
    }
    return id;
  }

  profile::Draft& draft_;
  Interner<const profile::Module*, ModuleId> modules_;
  Interner<Place, FileId> files_;
  Interner<Place, FunctionId> functions_;
  Interner<std::tuple<const void*, size_t, ModuleId, u64, bool, FileId, const runtimes::Runtime*>,
           CodeId>
      codes_;
};

profile::Owner owner_of(const StackHead& head, const recording::Recording& recording,
                        const Options& options, u64 deepest_chain) {
  profile::Owner owner{head.pid, head.tid};
  owner.thread = printable(recording.threads().text(head.thread_name, head.tid));
  owner.process = printable(recording.processes()[head.process].name);
  if (owner.process.empty()) owner.process = owner.thread;
  for (size_t i = 0; i < head.labels.size(); ++i)
    owner.labels.emplace_back(printable(options.labels[i]), printable(head.labels[i]));
  owner.state = head.state;
  owner.is_cut = head.cut_at == session::ResolvedSample::kCut ||
                 (head.cut_at != 0 && head.cut_at >= deepest_chain);
  return owner;
}

// Returns their numbers, innermost first. They are all that /proc told of the thread.
std::vector<u32> add_sites_of(const UnseenWait& wait, std::vector<NamedSite>& sites) {
  const auto add = [&](std::string_view module, CodeKind kind, std::string_view name) {
    sites.push_back(
        {.module = std::make_shared<const profile::Module>(profile::Module{std::string(module)}),
         .kind = kind,
         .places = {SourcePosition{name}}});
    return static_cast<u32>(sites.size() - 1);
  };
  std::vector<u32> numbers;
  const auto& [pid, tid, state, function] = wait.thread;
  if (!function.empty()) numbers.push_back(add("[kernel]", CodeKind::kKernel, function));
  const char* name = "[stopped since before the recording]";
  if (state == 'S') name = "[asleep since before the recording]";
  if (state == 'D') name = "[uninterruptible since before the recording]";
  numbers.push_back(add(profile::Module::kUnknown, CodeKind::kUnseen, name));
  return numbers;
}

}  // namespace

RecordedStacks count_stacks(session::Session& session, const Options& options,
                            std::vector<size_t> events, std::vector<Range> times,
                            std::optional<profile::Timeline>& timeline, Namer& namer,
                            Passes& passes) {
  const recording::Recording& recording = session.recording();
  std::optional<TimeSpent> time_spent;
  if (options.timing != profile::Timing::kSamples)
    events = time_spent.emplace(recording, options, passes).events();
  const perfdata::EventLayout& event = recording.decoder().layouts()[events.front()];
  if (!event.time && (options.time || options.needs_times)) {
    throw Error(recording.input().name,
                fmt::format("its samples have no times, which {} needs (record with -T)",
                            options.time ? "a selection by time" : "a Sysprof capture"));
  }
  if (!event.time) timeline.reset();
  StackCounter counter(recording, options, EventFields(recording, event, options), std::move(times),
                       timeline ? &*timeline : nullptr, time_spent ? &*time_spent : nullptr);
  Counted counted = count_and_name(session, "count", events, counter, namer, passes);

  passes.begin("merge");
  for (const UnseenWait& wait :
       time_spent ? time_spent->unseen_waits() : std::span<const UnseenWait>())
    counter.add(wait, add_sites_of(wait, counted.sites));
  RecordedStacks result{{},
                        GapCounter(counted.sites),
                        std::move(counted.coverage),
                        counter.omissions(),
                        counter.times()};
  result.is_as_compiled = std::ranges::any_of(counted.sites, &NamedSite::is_as_compiled);
  if (time_spent) result.omissions.waits = time_spent->losses();
  profile::Draft& draft = result.draft;
  draft.locations.reserve(counted.sites.size());
  draft.codes.reserve(counted.sites.size());
  LocationMaker maker(draft);
  for (const NamedSite& site : counted.sites) maker.add(site);
  const u64 deepest_chain = result.coverage.deepest_chain();
  jit::ProcessRuntimes runtimes(recording.processes());
  for (const StackHead& head : counter.take_heads()) {
    profile::Owner owner = owner_of(head, recording, options, deepest_chain);
    owner.runtime = runtimes.first_of(head.process);
    if (time_spent) owner.running_time = time_spent->running_time(head.tid);
    draft.owners.append(std::move(owner));
  }
  draft.stacks = std::move(counter.stacks());
  draft.position_limit = counter.position_limit();
  return result;
}

advice::Report examine(session::Session& session, const dso::KallsymsOptions& kallsyms,
                       Passes& passes) {
  const recording::Recording& recording = session.recording();
  std::vector<size_t> events(recording.decoder().layouts().size());
  std::iota(events.begin(), events.end(), 0);
  const Options all;
  StackCounter counter(recording, all,
                       EventFields(recording, recording.decoder().layouts().front(), all), {});
  Namer namer(kallsyms, false);
  const Counted counted = count_and_name(session, "survey", events, counter, namer, passes);

  GapCounter counter_of_gaps(counted.sites);
  parallel_for(profile::StackTally::kShards, [&](size_t shard) {
    counter.stacks().for_each_in(shard, [&](const profile::StackTally::Stack& stack) {
      counter_of_gaps.add(stack.key.words.subspan(1), stack.totals.samples);
    });
  });
  session.require_unchanged();
  const advice::NameGaps gaps = counter_of_gaps.sum();
  return advice::make_report(session, counted.coverage, &gaps);
}

}  // namespace jitinject::collect
