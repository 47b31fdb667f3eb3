// Runtimes do not announce a perf map, so it is found by the pid in its name. But under `record`,
// our preloaded library maps it as they map their dumps, and that marker gives its path.
#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "jit/find_sources.h"
#include "jitdump/quirks.h"

namespace jitinject::jit {
namespace {

namespace fs = std::filesystem;

// Each path once.
std::vector<fs::path> announced_maps(const model::Processes& processes, u32 pid) {
  std::vector<fs::path> paths;
  for (const model::ProcessId life : processes.lives_of(pid)) {
    for (const model::MappingId mapping : processes.mappings_of(life)) {
      const std::string_view path = model::path_on_disk(processes.mappings()[mapping].path);
      if (path.ends_with(".map") && pid_in_map_name(path) && !std::ranges::count(paths, path))
        paths.emplace_back(path);
    }
  }
  return paths;
}

class MapFinder {
 public:
  explicit MapFinder(FileLocator& locator) : locator_(locator) {}

  // `dump` is one of the process's dumps, if it has any.
  void find(const model::Processes& processes, u32 pid, const Source* dump,
            std::vector<Source>& maps) {
    const Source search{.kind = SourceKind::kPerfMap,
                        .process = dump ? dump->process : likeliest_jit_life(processes, pid)};
    std::set<const JitFile*> tried;
    const size_t before = maps.size();
    for (const fs::path& path : announced_maps(processes, pid))
      add_first(processes, locator_.places_for(path), search, tried, maps);
    if (maps.size() == before) add_first(processes, places(pid, dump), search, tried, maps);
  }

 private:
  // Adds the first map that describes the process, after any that were set aside.
  void add_first(const model::Processes& processes, const std::vector<fs::path>& paths,
                 Source search, std::set<const JitFile*>& tried, std::vector<Source>& maps) {
    for (const fs::path& path : paths) {
      if (!std::ranges::count(search.searched, path.parent_path().native()))
        search.searched.push_back(path.parent_path());
      const std::shared_ptr<JitFile> file = locator_.try_path(path, search);
      if (!file || !tried.insert(file.get()).second) continue;
      Source& map = maps.emplace_back(search);
      map.file = file;
      file->parse();
      if (file->function_count() > 0) assign_by_addresses(processes, map);
      if (map.file) return;
    }
    if (search.problem) maps.push_back(std::move(search));
  }

  std::vector<fs::path> places(u32 pid, const Source* dump) {
    std::vector<fs::path> paths;
    if (dump && dump->file) {
      for (const fs::path& folder : locator_.folders())
        paths.push_back(folder / jitdump::perf_map_name(pid));
    } else {
      for (auto [at, end] = listed().equal_range(pid); at != end; ++at) paths.push_back(at->second);
    }
    // In a container the map has the same inner pid as the dump, and is copied out along with it.
    if (dump) {
      const fs::path dump_path = dump->file ? dump->file->path() : dump->recorded_path;
      const auto numbers = jitdump::numbers_in_dump_name(dump_path.filename().string());
      if (dump->file) {
        const u32 inner =
            jitdump::pid_of(numbers.value_or(std::vector<u32>{}), dump->file->dump_header());
        paths.push_back(dump_path.parent_path() / jitdump::perf_map_name(inner));
      } else if (numbers && numbers->size() == 1) {
        for (auto [at, end] = listed().equal_range(numbers->front()); at != end; ++at)
          paths.push_back(at->second);
      }
    }
    if (locator_.trust().use_recorded_paths)
      paths.push_back(fs::path("/tmp") / jitdump::perf_map_name(pid));
    return paths;
  }

  const std::multimap<u32, fs::path>& listed() {
    if (!listed_) {
      listed_.emplace();
      for (const fs::path& path : locator_.listing()) {
        if (const std::optional<u32> pid = pid_in_map_name(path)) listed_->emplace(*pid, path);
      }
    }
    return *listed_;
  }

  FileLocator& locator_;
  std::optional<std::multimap<u32, fs::path>> listed_;
};

// The sampled processes, and those whose code they inherit.
std::set<u32> pids_that_matter(const model::Processes& processes) {
  std::set<u32> pids;
  std::vector<bool> visited(processes.all().size());
  for (model::ProcessId id = 0; id < visited.size(); ++id) {
    if (!processes[id].sampled) continue;
    for (std::optional at = id; at && !visited[*at]; at = processes[*at].forked_from) {
      visited[*at] = true;
      pids.insert(processes[*at].pid);
    }
  }
  // Samples without a pid may be anyone's.
  if (pids.erase(perfdata::kNoPid)) {
    for (const model::Process& process : processes.all()) pids.insert(process.pid);
  }
  return pids;
}

}  // namespace

std::optional<u32> pid_in_map_name(const fs::path& path) {
  constexpr std::string_view kPrefix = "perf-";
  const fs::path name = plain_name(path);
  const std::string stem = name.stem();
  if (!stem.starts_with(kPrefix) || name.extension() != ".map") return std::nullopt;
  return parse_number<u32>(std::string_view(stem).substr(kPrefix.size()));
}

void find_perf_maps(const Recording& recording, const SourceOptions& options, FileLocator& locator,
                    std::vector<Source>& sources) {
  const model::Processes& processes = recording.processes();
  std::set<u32> pids = pids_that_matter(processes);
  std::vector<Source> maps;
  for (const NamedSource& named : options.maps) {
    Source& source = maps.emplace_back();
    source.kind = SourceKind::kPerfMap;
    source.file = locator.open_named(named.path, SourceKind::kPerfMap);
    source.process = owner_of_named(recording, named, pid_in_map_name(named.path), sources);
    source.named_by_user = true;
    pids.erase(processes[source.process].pid);
  }

  std::map<u32, const Source*> dump_of_pid;
  for (const Source& dump : sources) {
    if (!dump.is_set_aside) dump_of_pid[processes[dump.process].pid] = &dump;
  }
  MapFinder finder(locator);
  for (const u32 pid : pids) {
    if (was_injected(processes, pid)) continue;
    const auto dump = dump_of_pid.find(pid);
    finder.find(processes, pid, dump == dump_of_pid.end() ? nullptr : dump->second, maps);
  }
  sources.insert(sources.end(), maps.begin(), maps.end());
}

}  // namespace jitinject::jit
