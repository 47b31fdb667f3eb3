#include "launch/leftovers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "io/paths.h"
#include "jit/find_sources.h"
#include "jitdump/quirks.h"
#include "preload/protocol.h"

namespace jitinject::launch {
namespace {

namespace fs = std::filesystem;

// Links are not followed, since the program may have fewer rights than we have.
std::optional<struct stat> regular_file_at(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? std::optional(status)
                                                                      : std::nullopt;
}

std::vector<fs::path> entries_if_readable(const fs::path& folder) {
  return access(folder.c_str(), R_OK) == 0 ? io::entries_of(folder) : std::vector<fs::path>();
}

// The file that a note is about, if it is still there and our settings caused it.
std::optional<fs::path> file_proved_by(const fs::path& note_path, const Workload& workload) {
  const int descriptor = open(note_path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  const io::File note(descriptor, note_path);
  const Buffer bytes = note.read_up_to(0, kMiB);
  const std::vector<std::string_view> fields = split(as_text(bytes), std::string_view("\0", 1));
  if (fields.size() < 3) return std::nullopt;
  const fs::path path = fields[0];

  const std::optional<struct stat> file = regular_file_at(path);
  if (!file || file->st_uid != note.status().st_uid ||
      note_path.stem() !=
          fmt::format("{}-{}-{}", major(file->st_dev), minor(file->st_dev), file->st_ino))
    return std::nullopt;

  const runtimes::Runtime* runtime = runtimes::runtime_among(Arguments{std::string(fields[1])});
  if (!runtime) runtime = runtimes::runtime_among(Arguments{std::string(fields[2])});
  const bool is_ours = runtime && runtimes::is_written_by(*runtime, path) &&
                       workload.is_the_only_cause(*runtime, {fields.begin() + 3, fields.end()});
  return is_ours ? std::optional(path) : std::nullopt;
}

std::vector<fs::path> files_of_ours(const fs::path& run_folder, const Workload& workload) {
  std::vector<fs::path> files;
  for (const fs::path& entry : entries_if_readable(run_folder)) {
    std::error_code ignored;
    if (fs::is_directory(fs::symlink_status(entry, ignored))) {
      std::ranges::copy_if(entries_if_readable(entry), std::back_inserter(files),
                           [](const fs::path& path) { return regular_file_at(path).has_value(); });
    } else if (entry.extension() == preload::kNoteEnding && regular_file_at(entry)) {
      if (const std::optional<fs::path> file = file_proved_by(entry, workload))
        files.push_back(*file);
    }
  }
  return files;
}

// Which dumps and maps a session has read, and which it would have needed.
class Needs {
 public:
  explicit Needs(const session::Session& session) : processes_(session.recording().processes()) {
    for (const jit::Source& source : session.code().sources()) {
      if (source.file) read_.insert(source.file->id());
      if (source.file && source.file->dump_header().is_from_our_agent())
        ending_with_us_.insert(source.file->id());
      // Such a map was read, and describes nothing that ran.
      if (const auto id = source.is_set_aside && source.problem ? io::id_at(source.problem->file())
                                                                : std::nullopt)
        read_.insert(*id);
    }
    for (model::ProcessId id = 0; id < processes_.all().size(); ++id) {
      if (!processes_[id].sampled) continue;
      for (const model::MappingId mapping : processes_.mappings_of(id))
        mapped_by_sampled_.insert(processes_.mappings()[mapping].path);
    }
  }

  // Our agent stops writing when we end, whether or not its JVM does.
  bool ends_with_us(io::FileId id) const { return ending_with_us_.contains(id); }

  bool lack(const fs::path& path, const struct stat& status) const {
    const std::optional<u32> pid = jit::pid_in_map_name(path);
    const bool has_names = pid || jitdump::numbers_in_dump_name(path.filename().string());
    if (!has_names || status.st_size == 0 || read_.contains(io::FileId::of(status))) return false;
    // A map has no marker where /tmp is mounted with noexec.
    const auto is_sampled = [&](model::ProcessId id) { return processes_[id].sampled; };
    std::error_code ignored;
    return mapped_by_sampled_.contains(fs::weakly_canonical(path, ignored).native()) ||
           (pid && std::ranges::any_of(processes_.lives_of(*pid), is_sampled));
  }

 private:
  const model::Processes& processes_;
  std::set<io::FileId> read_;
  std::set<io::FileId> ending_with_us_;
  std::set<std::string_view> mapped_by_sampled_;
};

}  // namespace

std::vector<Leftover> find_leftovers(const fs::path& run_folder, const Workload& workload,
                                     const std::vector<Descendant>& survivors,
                                     const session::Session* session) {
  std::set<io::FileId> in_use;
  for (const Descendant& process : survivors) in_use.merge(files_open_in(process.pid));
  const std::optional<Needs> needs = session ? std::optional(Needs(*session)) : std::nullopt;

  std::vector<Leftover> leftovers;
  for (const fs::path& path : files_of_ours(run_folder, workload)) {
    const std::optional<struct stat> status = regular_file_at(path);
    if (!status) continue;
    Leftover& leftover = leftovers.emplace_back(Leftover{path});
    if (!needs || needs->lack(path, *status)) leftover.state = Leftover::kUnread;
    if (needs && needs->ends_with_us(io::FileId::of(*status))) continue;
    // Some runtimes open their map anew for each line.
    const auto pid = static_cast<pid_t>(jit::pid_in_map_name(path).value_or(0));
    if (in_use.contains(io::FileId::of(*status)) ||
        std::ranges::count(survivors, pid, &Descendant::pid))
      leftover.state = Leftover::kInUse;
  }
  return leftovers;
}

void remove_leftover(const fs::path& path) {
  fs::remove(path);
  if (path.parent_path().parent_path().native().ends_with("/.debug/jit"))
    rmdir(path.parent_path().c_str());
}

}  // namespace jitinject::launch
