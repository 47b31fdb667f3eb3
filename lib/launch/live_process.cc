#include "launch/live_process.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <utility>

#include "base/text.h"
#include "io/paths.h"
#include "jitdump/perf_map.h"
#include "jitdump/quirks.h"
#include "launch/process_tree.h"

namespace jitinject::launch {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> lines_of(const fs::path& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// Of the files that it can execute.
std::vector<std::string> mapped_paths(pid_t pid) {
  std::vector<std::string> paths;
  for (const Region& region : regions_of(pid)) {
    if (!region.path.empty() && region.permissions.find('x') != std::string::npos)
      paths.push_back(region.path);
  }
  return paths;
}

// OpenJ9 has a libjvm.so too, but answers SIGQUIT with a core file.
bool is_hotspot(const std::vector<std::string>& paths) {
  const auto maps = [&](std::string_view part) {
    return std::ranges::any_of(
        paths, [&](const std::string& path) { return path.find(part) != std::string::npos; });
  };
  return maps("/libjvm.so") && !maps("/libj9vm");
}

bool was_started_with(const fs::path& proc, std::string_view option) {
  for (const char* file : {"cmdline", "environ"}) {
    for (const std::string& line : lines_of(proc / file)) {
      if (line.find(option) != std::string::npos) return true;
    }
  }
  return false;
}

}  // namespace

LiveProcess::LiveProcess(pid_t pid) : pid_(pid), inner_pid_(pid) {
  const fs::path proc = fmt::format("/proc/{}", pid);
  const std::string who = fmt::format("process {}", pid);
  if (!io::id_at(proc)) throw Error(who, "there is no such process");
  const int root = open((proc / "root").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (root < 0 && errno == EACCES)
    throw Error(who, "it is not ours to look at. Run this as its user, or as root");
  if (root < 0) throw Error::from_errno(who, "look at it");
  held_.emplace_back(root, who);
  if (!io::is_same_file(proc / "ns/mnt", "/proc/self/ns/mnt") ||
      !io::is_same_file(proc / "root", "/")) {
    root_ = fmt::format("/proc/self/fd/{}", root);
    held_.emplace_back(open((proc / "ns/mnt").c_str(), O_RDONLY | O_CLOEXEC),
                       who);  // keeps its mounts
  }

  gid_t group = 0;
  u64 caught_signals = 0;
  for (const std::string& line : lines_of(proc / "status")) {
    const auto fields = split(line, "\t");
    if (fields.size() < 2) continue;
    if (fields[0] == "Name:") name_ = fields[1];
    if (fields[0] == "Uid:") owner_ = parse_number<uid_t>(fields.back()).value_or(0);
    if (fields[0] == "Gid:") group = parse_number<gid_t>(fields.back()).value_or(0);
    if (fields[0] == "SigCgt:") caught_signals = parse_number<u64>(fields[1], 16).value_or(0);
    if (fields[0] == "NSpid:") inner_pid_ = parse_number<u32>(fields.back()).value_or(pid);
  }
  const std::vector<std::string> paths = mapped_paths(pid);
  runtime_ = runtimes::runtime_among(paths);
  for (const std::string& path : paths) {
    if (jitdump::numbers_in_dump_name(fs::path(path).filename().string())) dumps_.insert(path);
  }
  if (!is_hotspot(paths)) return;
  // With that option, it would answer SIGQUIT by printing its threads.
  const bool can_be_woken = ((caught_signals >> (SIGQUIT - 1)) & 1) &&
                            !was_started_with(proc, "-XX:+DisableAttachMechanism");
  jvm_ =
      std::make_unique<AttachedJvm>(Jvm{pid, inner_pid_, owner_, group, root_ / "tmp", can_be_woken,
                                        was_started_with(proc, "-XX:+DebugNonSafepoints")});
}

// Whoever owns the process could have put a link or a device there.
std::optional<fs::path> LiveProcess::reach(const fs::path& its_path) const {
  const fs::path path = root_ / its_path.relative_path();
  try {
    return io::open_untrusted(path, {.recording_owner = owner_}) ? std::optional(path)
                                                                 : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // The search meets it again, and reports it.
  }
}

std::optional<fs::path> LiveProcess::map() const {
  if (jvm_ && !jvm_->map().empty()) return reach(jvm_->map());
  return reach("/tmp/" + jitdump::perf_map_name(inner_pid_));
}

std::optional<std::string> LiveProcess::turn_on_support() {
  if (jvm_) {
    std::optional<std::string> warning = jvm_->begin();
    if (jvm_->dump().empty()) return dumps_.empty() ? warning : std::nullopt;
    dumps_ = {jvm_->dump()};
    return warning;
  }
  if (!runtime_ || !dumps_.empty() || map()) return std::nullopt;
  return fmt::format(
      "JIT support is off in {} (pid {}), so its functions will have no names. For {}, {}.", name_,
      pid_, runtime_->name, runtime_->remedy);
}

std::vector<recording::BlockedThread> LiveProcess::blocked_threads() const {
  std::vector<recording::BlockedThread> threads;
  for (const fs::path& task : io::entries_of(fmt::format("/proc/{}/task", pid_))) {
    const std::optional<u32> tid = parse_number<u32>(task.filename().string());
    for (const std::string& line : lines_of(task / "status")) {
      const auto fields = split(line, "\t");
      if (!tid || fields.size() < 2 || fields[0] != "State:" ||
          fields[1].find_first_of("SDTt") != 0)
        continue;
      const std::vector<std::string> wchan = lines_of(task / "wchan");
      threads.push_back({static_cast<u32>(pid_), *tid, fields[1].front(),
                         wchan.empty() || wchan[0] == "0" ? "" : wchan[0]});
    }
  }
  std::ranges::sort(threads, {}, &recording::BlockedThread::tid);
  return threads;
}

void LiveProcess::add_files_to(session::Options& options) const {
  for (const std::string& dump : dumps_) {
    if (const std::optional<fs::path> path = reach(dump))
      options.sources.dumps.push_back({*path, pid_});
  }
  const bool has_map_of_ours = jvm_ && !jvm_->map().empty();
  if (root_ == "/" && std::cmp_equal(inner_pid_, pid_) && owner_ == 0 && !has_map_of_ours) return;
  if (const std::optional<fs::path> path = map()) options.sources.maps.push_back({*path, pid_});
  if (root_ == "/") return;
  options.sources.folders.push_back(root_);  // for the processes that it starts
  if (!options.dsos.symfs) options.dsos.symfs = root_;
}

std::vector<fs::path> LiveProcess::files() const {
  std::vector<fs::path> paths;
  for (const std::string& dump : dumps_) {
    if (const std::optional<fs::path> path = reach(dump)) paths.push_back(*path);
  }
  if (const std::optional<fs::path> path = map()) paths.push_back(*path);
  return paths;
}

}  // namespace jitinject::launch
