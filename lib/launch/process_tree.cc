#include "launch/process_tree.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "base/text.h"
#include "io/paths.h"

namespace jitinject::launch {

namespace fs = std::filesystem;

std::vector<Descendant> descendants(const std::set<pid_t>& except, pid_t ancestor) {
  if (!proc_has_our_pids()) return {};
  std::multimap<pid_t, Descendant> children;
  for (const fs::path& folder : io::entries_of("/proc")) {
    const std::optional<pid_t> pid = parse_number<pid_t>(folder.filename().string());
    std::string stat;
    if (!pid || except.contains(*pid) || !std::getline(std::ifstream(folder / "stat"), stat, '\0'))
      continue;
    // The name can hold anything. proc_pid_stat(5) lists the fields that follow it.
    enum Field : u8 { kState = 0, kParent = 1, kGroup = 2, kThreads = 17, kIgnoredSignals = 30 };
    const size_t name = stat.find('(') + 1;
    const size_t name_end = stat.rfind(')');
    const auto fields = split(std::string_view(stat).substr(name_end + 1), " ");
    // The state is that of the first thread, which may end before the others.
    if (fields.size() <= kIgnoredSignals || (fields[kState] == "Z" && fields[kThreads] == "1"))
      continue;
    children.emplace(parse_number<pid_t>(fields[kParent]).value_or(0),
                     Descendant{*pid, parse_number<pid_t>(fields[kGroup]).value_or(0),
                                stat.substr(name, name_end - name),
                                parse_number<u64>(fields[kIgnoredSignals]).value_or(0)});
  }
  std::vector<Descendant> found{{ancestor}};
  for (size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i].pid)) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

std::vector<Region> regions_of(pid_t pid) {
  std::vector<Region> regions;
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    const std::vector<std::string_view> fields = split(line, "- ");
    const size_t permissions = line.find(' ') + 1;
    if (fields.size() < 2 || permissions == 0) continue;
    regions.push_back({{parse_hex(fields[0]).value_or(0), parse_hex(fields[1]).value_or(0)},
                       line.substr(permissions, 4),
                       line.substr(std::min(line.find('/'), line.size()))});
  }
  return regions;
}

std::set<io::FileId> files_open_in(pid_t pid) {
  std::set<io::FileId> files;
  std::error_code error;  // The process may end meanwhile.
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", pid), error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (const std::optional<io::FileId> id = io::id_at(entry->path())) files.insert(*id);
  }
  return files;
}

bool proc_has_our_pids() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self", ignored) == std::to_string(getpid());
}

}  // namespace jitinject::launch
