#include "inject/output_recording.h"

#include <set>

#include "elf/reader.h"
#include "io/paths.h"
#include "io/untrusted.h"
#include "perfdata/build_ids.h"
#include "perfdata/compression.h"

namespace jitinject::inject {
namespace {

Buffer build_id_of(const model::Mapping& mapping, const io::Trust& trust) {
  if (!mapping.build_id.empty()) return {mapping.build_id.begin(), mapping.build_id.end()};
  if (!trust.use_recorded_paths || !mapping.path.starts_with('/')) return {};
  try {
    const auto file = io::open_untrusted(mapping.path, trust);
    const std::optional<elf::Reader> elf =
        file ? elf::Reader::open(file->descriptor()) : std::nullopt;
    return elf ? Buffer(elf->build_id().begin(), elf->build_id().end()) : Buffer{};
  } catch (const Error&) {
    return {};  // Like perf, go on without the id of a file that cannot be read.
  }
}

}  // namespace

io::Output& add_recording(const Options& options, io::Outputs& outputs) {
  io::Output& output = perfdata::is_recording_folder(options.output)
                           ? outputs.add_file_or_folder(options.output, io::kRecordingOutput)
                           : outputs.add(options.output, io::kRecordingOutput);
  const std::string input = options.inputs.front() == "-" ? "/dev/stdin" : options.inputs.front();
  if (options.keep_old_output) {
    output.keep_old(input);
  } else if (!output.is_stream() && io::is_same_file(input, options.output)) {
    throw Error(options.output,
                "this is the input; to replace it and keep it as .old, give it with -i");
  }
  return output;
}

std::optional<std::string> carry_kcore_over(const recording::Recording& recording,
                                            const Options& options, io::Output& output) {
  const std::vector<std::filesystem::path>& folders = recording.input().kcore_folders;
  if (!folders.empty()) {
    if (output.is_stream()) return "a stream cannot hold the input's kcore_dir, so it is left out";
    output.make_folder("data", folders);
  } else if (!output.is_stream() && perfdata::is_recording_folder(options.output) &&
             !options.keep_old_output) {
    throw Error(options.output, "cannot create: Is a directory");
  }
  return std::nullopt;
}

perfdata::Header output_header(const recording::Recording& recording, int compression_level) {
  perfdata::Header header = recording.header();
  header.features.erase(perfdata::feature::kCompressed);
  if (compression_level != 0) {
    // perf 6 stops reading features at an empty one that should have a body, as old recorders left.
    std::erase_if(header.features, [](const auto& feature) {
      return feature.second.empty() && feature.first != perfdata::feature::kBranchStack &&
             feature.first != perfdata::feature::kStat;
    });
    header.features[perfdata::feature::kCompressed] =
        perfdata::Compressor::feature(compression_level);
  }
  return header;
}

void add_build_ids(perfdata::Header& header, const session::Session& session,
                   const Options& options, const SeenCode& seen_code,
                   std::span<const ImageReference> images) {
  const bool adds_native = options.native_build_ids != NativeBuildIds::kNone;
  // Without a table perf lists the ids in the MMAP2s, and a table of the images alone would hide
  // them.
  if (!adds_native && !header.features.contains(perfdata::feature::kBuildId)) return;

  Buffer& table = header.features[perfdata::feature::kBuildId];
  std::set<std::string> listed;
  for (const auto& [path, id] : perfdata::read_build_ids(table)) listed.insert(path);
  for (const auto& [path, written] : images) {
    if (listed.insert(path).second)
      perfdata::append_build_id(table, {path, {written.build_id.begin(), written.build_id.end()}});
  }

  const std::span<const model::Mapping> mappings = session.recording().processes().mappings();
  for (size_t id = 0; adds_native && id < mappings.size(); ++id) {
    const model::Mapping& mapping = mappings[id];
    const bool is_wanted =
        options.native_build_ids == NativeBuildIds::kAll || seen_code.sampled_mappings[id];
    if (!is_wanted || mapping.kind == model::Mapping::Kind::kAnonymous ||
        !listed.emplace(mapping.path).second)
      continue;
    if (Buffer build_id = build_id_of(mapping, session.search_paths().trust); !build_id.empty()) {
      perfdata::append_build_id(table, {std::string(mapping.path), std::move(build_id)});
    }
  }
}

}  // namespace jitinject::inject
