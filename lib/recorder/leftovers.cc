#include "recorder/leftovers.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <map>
#include <utility>

#include "base/text.h"
#include "io/paths.h"
#include "jitdump/quirks.h"
#include "recorder/child_process.h"

namespace jitinject::recorder {
namespace {

namespace fs = std::filesystem;

// The pids that a file's name may hold, if it is one that JIT support writes.
std::vector<u32> pids_in(const std::string& name) {
  if (const auto numbers = jitdump::numbers_in_dump_name(name)) return *numbers;
  // Each with the place of the pid among its words.
  constexpr std::array<std::pair<const char*, size_t>, 4> kOthers{
      {{"perf-*.map", 1}, {"perfinfo-*.map", 1}, {"jit-*-*.cmts", 1}, {"isolate-0x*-*-v8.log", 2}}};
  for (const auto& [pattern, place] : kOthers) {
    if (fnmatch(pattern, name.c_str(), 0) != 0) continue;
    const std::vector<std::string_view> words = split(name, "-.");
    if (const auto pid = parse_number<u32>(place < words.size() ? words[place] : "")) return {*pid};
  }
  return {};
}

// V8 starts a log for --perf-prof too, but only --prof and --log-code put these in it.
bool is_log_that_was_asked_for(const fs::path& path) {
  if (path.extension() != ".log" || access(path.c_str(), R_OK) != 0) return false;
  const Buffer start = io::File::open(path).read_up_to(0, kMiB);
  return std::ranges::any_of(
      std::array{"\nprofiler,", "\ncode-creation,", "\ntick,"},
      [&](const char* mark) { return as_text(start).find(mark) != std::string_view::npos; });
}

bool was_written_since(const fs::path& path, io::FileTime start) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         io::FileVersion::of(status).modified >= start;
}

// A program and its descendants, and where they write.
class Family {
 public:
  Family(const model::Processes& processes, pid_t program) {
    std::vector<bool> is_ours(processes.all().size());
    for (model::ProcessId id = 0; id < is_ours.size(); ++id) {
      const model::Process& process = processes[id];
      const std::optional<model::ProcessId> from =
          process.before_exec ? process.before_exec : process.forked_from;
      is_ours[id] = std::cmp_equal(process.pid, program) || (from && is_ours[*from]);
      if (!is_ours[id]) continue;
      pids_.insert(process.pid);
      for (const model::MappingId mapping : processes.mappings_of(id))
        note_if_marker(processes.mappings()[mapping], process.pid);
    }
  }

  const std::set<fs::path>& folders() const { return folders_; }

  std::optional<u32> owner_of(const fs::path& path) const {
    for (const u32 number : pids_in(path.filename())) {
      if (pids_.contains(number)) return number;
      for (const fs::path& place : {path, path.parent_path()}) {
        if (const auto found = inner_pids_.find({place, number}); found != inner_pids_.end())
          return found->second;
      }
    }
    return std::nullopt;
  }

 private:
  void note_if_marker(const model::Mapping& mapping, u32 pid) {
    const fs::path path = mapping.path;
    const auto numbers = jitdump::numbers_in_dump_name(path.filename().string());
    if (!numbers) return;
    // In a container the path is another file's. An overlay may change an inode's high bits.
    const std::optional<io::FileId> file = io::id_at(path);
    if (!file || static_cast<u32>(file->inode) != static_cast<u32>(mapping.inode)) return;
    folders_.insert(path.parent_path());
    for (const u32 inner : *numbers) {
      inner_pids_[{path.parent_path(), inner}] = pid;
      inner_pids_[{fmt::format("/tmp/perf-{}.map", inner), inner}] = pid;
    }
  }

  std::set<u32> pids_;
  // In a pid namespace the number in a name is not our pid, and may be another's too. So it counts
  // only where that process is known to write.
  std::map<std::pair<fs::path, u32>, u32> inner_pids_;
  std::set<fs::path> folders_{fs::current_path(), "/tmp"};
};

}  // namespace

Leftovers find_leftovers(const recording::Recording& recording, pid_t program, io::FileTime start) {
  const Family family(recording.processes(), program);
  const std::vector<pid_t> running = descendants();
  Leftovers leftovers;
  for (const fs::path& folder : family.folders()) {
    if (access(folder.c_str(), R_OK) != 0) continue;
    for (const fs::path& path : io::entries_of(folder)) {
      const std::optional<u32> pid = family.owner_of(path);
      if (!pid || !was_written_since(path, start) || is_log_that_was_asked_for(path)) continue;
      const bool is_running = std::ranges::count(running, static_cast<pid_t>(*pid));
      (is_running ? leftovers.of_running : leftovers.of_ended).insert(path);
    }
  }
  return leftovers;
}

void remove_leftover(const fs::path& path) {
  fs::remove(path);
  if (path.parent_path().parent_path().native().ends_with("/.debug/jit"))
    rmdir(path.parent_path().c_str());
}

}  // namespace jitinject::recorder
