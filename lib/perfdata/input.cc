#include "perfdata/input.h"

#include <algorithm>

#include "base/error.h"
#include "io/other_profiles.h"
#include "io/paths.h"
#include "perfdata/compression.h"
#include "perfdata/in_order.h"

namespace jitinject::perfdata {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSwappedMagic = "2ELIFREP";
constexpr std::string_view kFirstMagic = "PERFFILE";

void require_recording(const std::string& name, Bytes start) {
  const std::string_view text = as_text(start);
  if (text.starts_with(kSwappedMagic)) {
    throw Error(name, "recorded on a machine of the other byte order, which is not supported");
  }
  if (text.starts_with(kFirstMagic)) throw Error(name, "perf.data version 1 is not supported");
  if (text.starts_with("DTiJ")) throw Error(name, "not a perf.data file, but a jitdump");
  if (text.starts_with(kMagic)) return;
  const std::string_view kind = io::kind_of_profile(start);
  if (kind.empty()) throw Error(name, "not a perf.data file");
  throw Error(name, "this is " + std::string(kind) + ", and this command needs a perf recording");
}

// In the order of their numbers, so that the output does not depend on the file system's.
std::vector<fs::path> entries_starting(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> paths;
  for (const fs::path& path : io::entries_of(folder)) {
    if (path.filename().string().starts_with(prefix)) paths.push_back(path);
  }
  std::ranges::sort(paths, {}, [](const fs::path& path) {
    return std::pair(path.native().size(), path.native());
  });
  return paths;
}

// Each data.N holds one ring buffer's records. perf sorts them all when it reads, since they have
// no FINISHED_ROUND, so they can simply follow one another.
void add_thread_files(Input& input, const fs::path& folder) {
  for (const fs::path& path : entries_starting(folder, "data.")) {
    if (!fs::is_regular_file(path)) continue;
    const auto file = std::make_shared<io::InputFile>(io::File::open(path));
    input.segments.push_back({file, {0, file->file().size()}});
  }
}

// All of these are the recording, whichever of them this run goes on to read.
void note_members(const fs::path& folder, const std::vector<fs::path>& kcore_folders) {
  std::vector<fs::path> paths{folder};
  for (const fs::path& kcore : kcore_folders)
    std::ranges::copy(entries_starting(kcore, ""), std::back_inserter(paths));
  for (const fs::path& path : paths) {
    if (struct stat status{}; stat(path.c_str(), &status) == 0) io::note_input(status, path);
  }
}

fs::path folder_beside(const std::string& path) {
  if (path == "-" || path.starts_with("/dev/fd/") || path == "/dev/stdin") return ".";
  return io::folder_of(path);
}

Input read_input(const std::string& path, io::File file, const std::optional<fs::path>& folder,
                 const TakesInOrder& in_order, Passes& passes) {
  passes.begin("open");
  Input input;
  input.name = file.name();
  input.damage.file = input.name;
  input.folders = {folder_beside(path)};
  input.owner = file.status().st_uid;
  const bool is_stream = !S_ISREG(file.status().st_mode);
  input.finished =
      is_stream ? io::FileTime{INT64_MAX, 0} : io::FileVersion::of(file.status()).modified;
  io::Stream stream(std::move(file));
  require_recording(input.name, stream.start());
  read_header(std::move(stream), in_order, input);

  const bool has_thread_files = input.header.features.erase(feature::kDirFormat) > 0;
  if (folder) {
    if (has_thread_files) add_thread_files(input, *folder);
    input.kcore_folders = entries_starting(*folder, "kcore_dir");
    note_members(*folder, input.kcore_folders);
  } else if (has_thread_files) {
    throw Error(input.name, "one part of a --threads recording; give the folder that holds it");
  }

  for (Segment& segment : input.segments) segment.may_end_in_junk = input.damage.recorder_killed;
  return input;
}

}  // namespace

void drop_damaged_features(Input& input) {
  std::erase_if(input.header.features, [&](const auto& feature) {
    if (is_well_formed(feature.first, feature.second)) return false;
    input.damage.dropped_features.push_back(feature.first);
    return true;
  });
  // perf refuses tracepoints whose formats are gone, but shows the same samples of a raw event.
  if (!input.damage.any() || input.header.features.contains(feature::kTracingData)) return;
  for (Event& event : input.header.events) {
    perf_event_attr attr = event.attr();
    if (attr.type == PERF_TYPE_TRACEPOINT) attr.type = PERF_TYPE_RAW;
    event.set_attr(attr);
  }
}

bool has_magic(Bytes start) {
  return std::ranges::any_of(
      std::array{kMagic, kSwappedMagic, kFirstMagic},
      [&](std::string_view magic) { return as_text(start).starts_with(magic); });
}

bool is_recording_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path / "data", ignored);
}

Input begin_opening(const std::string& path, Passes& passes, const TakesInOrder& in_order) {
  std::error_code ignored;
  if (path == "-" || !fs::is_directory(path, ignored))
    return read_input(path, io::File::open(path), std::nullopt, in_order, passes);
  if (!is_recording_folder(path))
    throw Error(path, "a folder, but not a recording: it has no file named data");
  return read_input(path, io::File::open(fs::path(path) / "data"), path, in_order, passes);
}

void finish_opening(Input& input, ZstdStream& stream, Passes& passes) {
  if (input.header.compression_level()) decompress_records(input, stream, passes);
  drop_damaged_features(input);
}

Input open_input(const std::string& path, io::File file, Passes& passes) {
  Input input = read_input(path, std::move(file), std::nullopt, {}, passes);
  ZstdStream stream;
  finish_opening(input, stream, passes);
  return input;
}

}  // namespace jitinject::perfdata
