// A runtime announces its dump by mapping it, and the dump belongs to the process with that
// marker. The pids in its name and records may be a container's, and mean nothing outside.
#include <set>
#include <tuple>

#include "jit/find_sources.h"
#include "jit/sources.h"
#include "jitdump/quirks.h"

namespace jitinject::jit {
namespace {

namespace fs = std::filesystem;
using model::Mapping;
using model::ProcessId;

std::optional<std::vector<u32>> numbers_in(const fs::path& path) {
  return jitdump::numbers_in_dump_name(path.filename().string());
}

void add_announced(const model::Processes& processes, ProcessId id, std::vector<Source>& sources) {
  std::map<std::string_view, size_t> by_path;
  for (const model::MappingId mapping : processes.mappings_of(id)) {
    const std::string_view path = model::path_on_disk(processes.mappings()[mapping].path);
    if (!jitdump::numbers_in_dump_name(path.substr(path.rfind('/') + 1))) continue;
    const auto [entry, is_new] = by_path.emplace(path, sources.size());
    if (is_new) {
      sources.emplace_back().process = id;
      sources.back().recorded_path = path;
    }
    Source& source = sources[entry->second];
    source.markers.push_back(mapping);
    const Mapping& marker = processes.mappings()[mapping];
    if (!marker.is_synthesized) {
      source.opened_at.push_back(marker.time);
    } else if (marker.time == processes.mappings()[source.markers.front()].time) {
      source.opened_at.push_back(0);
    }
  }
}

// A file that the user named replaces the announced jitdump of the same name, or else the only one.
void add_named(const Recording& recording, const NamedSource& named, FileLocator& locator,
               std::vector<Source>& sources) {
  const std::shared_ptr<JitFile> file = locator.open_named(named.path, SourceKind::kJitdump);
  const u32 pid_in_file =
      jitdump::pid_of(numbers_in(named.path).value_or(std::vector<u32>{}), file->dump_header());
  const ProcessId owner = owner_of_named(recording, named, pid_in_file, sources);

  std::vector<Source*> of_pid;
  std::vector<Source*> of_name;
  for (Source& source : sources) {
    if (source.named_by_user ||
        recording.processes()[source.process].pid != recording.processes()[owner].pid)
      continue;
    of_pid.push_back(&source);
    if (plain_name(source.recorded_path) == plain_name(named.path)) of_name.push_back(&source);
  }
  if (of_name.empty() && of_pid.size() == 1) of_name = of_pid;
  if (of_name.empty()) {
    of_name.push_back(&sources.emplace_back());
    sources.back().process = owner;
  }
  for (Source* source : of_name) {
    source->file = file;
    source->named_by_user = true;
  }
}

// How well a file suits a marker. Greater is better, and earlier fields matter more.
auto evidence(const Recording& recording, const Source& source, JitFile& file) {
  const Mapping& marker = recording.processes().mappings()[source.markers.front()];
  file.parse();
  const std::span<const jitdump::CodeLoad> loads = file.dump()->loads();
  constexpr size_t kProbes = 16;
  size_t mapped = 0;
  for (size_t probe = 0; probe < kProbes && !loads.empty(); ++probe) {
    const u64 address = loads[probe * loads.size() / kProbes].address;
    if (recording.processes().mapping_at(source.process, address, UINT64_MAX - 1).mapping) ++mapped;
  }

  const fs::path found = file.path();
  const fs::path recorded = source.recorded_path;
  size_t shared_folders = 0;
  for (auto a = found.end(), b = recorded.end(); a != found.begin() && b != recorded.begin();) {
    if (plain_name(*--a) != plain_name(*--b)) break;
    ++shared_folders;
  }
  const u64 delay = file.dump()->times().begin - marker.time;
  return std::tuple(mapped == kProbes, mapped > kProbes / 2, shared_folders,
                    file.id().inode == marker.inode, UINT64_MAX - std::min(delay, -delay));
}

// Several files go by one name, as when each container's runtime is pid 1. Each of `claims` lists
// the sources that mean one file, and no two claims get the same.
void match_files_to_markers(const Recording& recording,
                            const std::vector<std::vector<Source*>>& claims, FileLocator& locator) {
  struct Offer {
    decltype(evidence(recording, Source{}, std::declval<JitFile&>())) strength;
    size_t claim;
    std::shared_ptr<JitFile> file;
  };
  std::vector<Offer> offers;
  for (size_t claim = 0; claim < claims.size(); ++claim) {
    Source& source = *claims[claim].front();
    for (const auto& file : locator.find(source.recorded_path, source, FileLocator::Want::kAll)) {
      offers.push_back({evidence(recording, source, *file), claim, file});
    }
  }
  std::ranges::stable_sort(offers, std::greater{}, &Offer::strength);
  std::set<const JitFile*> taken;
  for (const Offer& offer : offers) {
    Source& source = *claims[offer.claim].front();
    if (!source.file && taken.insert(offer.file.get()).second) source.file = offer.file;
  }
}

void find_announced(const Recording& recording, FileLocator& locator,
                    std::vector<Source>& sources) {
  using Identity = std::tuple<std::string, u64, u64>;
  std::map<std::string, std::map<Identity, std::vector<Source*>>> by_name;
  for (Source& source : sources) {
    if (source.file) continue;
    const Mapping& marker = recording.processes().mappings()[source.markers.front()];
    const u64 number = marker.inode ? marker.inode : recording.processes()[source.process].pid;
    by_name[plain_name(source.recorded_path)][{source.recorded_path, marker.device, number}]
        .push_back(&source);
  }

  for (const auto& [name, by_identity] : by_name) {
    std::vector<std::vector<Source*>> claims;
    for (const auto& [identity, claim] : by_identity) claims.push_back(claim);
    if (claims.size() > 1) {
      match_files_to_markers(recording, claims, locator);
    } else {
      Source& source = *claims.front().front();
      const auto files = locator.find(source.recorded_path, source, FileLocator::Want::kFirst);
      if (!files.empty()) source.file = files.front();
    }
    for (const std::vector<Source*>& claim : claims) {
      for (Source* other : std::span(claim).subspan(1)) {
        other->file = claim.front()->file;
        other->problem = claim.front()->problem;
        other->searched = claim.front()->searched;
      }
    }
  }
}

// --overwrite and --switch-output can lose the marker. Then the pid in a dump's name is all we
// have.
void add_unannounced(const Recording& recording, FileLocator& locator,
                     std::vector<Source>& sources) {
  const model::Processes& processes = recording.processes();
  std::set<u32> pids;
  for (const auto& [pid, times] : recording.scan().sample_times) {
    if (pid != perfdata::kNoPid && !was_injected(processes, pid)) pids.insert(pid);
  }
  std::set<std::string> names_in_use;
  for (const Source& source : sources) {
    pids.erase(processes[source.process].pid);
    if (source.file) names_in_use.insert(plain_name(source.file->path()));
  }
  if (pids.empty()) return;

  for (const fs::path& path : locator.listing()) {
    const std::vector<u32> numbers = numbers_in(path).value_or(std::vector<u32>{});
    const auto named_pid = std::ranges::find_if(numbers, [&](u32 n) { return pids.contains(n); });
    if (named_pid == numbers.end() || names_in_use.contains(plain_name(path))) continue;
    Source source;
    source.searched = {path.parent_path()};
    source.file = locator.try_path(path, source);
    const u32 pid = source.file ? jitdump::pid_of(numbers, source.file->dump_header()) : *named_pid;
    if (!pids.contains(pid)) continue;
    source.process = likeliest_jit_life(processes, pid);
    if (source.file) {
      source.file->parse();
      // No marker ties it to this run, so if its times are far off it is from an earlier process.
      const Clock clock = relate_clock(recording, source);
      if (clock == Clock::kFarOff) continue;
      names_in_use.insert(plain_name(path));
      // If its times cannot be compared, check that its addresses fit the process.
      if (!times_are_used(clock) && source.file->function_count() > 0)
        assign_by_addresses(processes, source);
    }
    sources.push_back(std::move(source));
  }
}

}  // namespace

void find_jitdumps(const Recording& recording, const SourceOptions& options, FileLocator& locator,
                   std::vector<Source>& sources) {
  for (ProcessId id = 0; id < recording.processes().all().size(); ++id) {
    add_announced(recording.processes(), id, sources);
  }
  for (const NamedSource& named : options.dumps) add_named(recording, named, locator, sources);
  find_announced(recording, locator, sources);
  add_unannounced(recording, locator, sources);
}

}  // namespace jitinject::jit
