#include "inject/inject.h"

#include <fmt/format.h>
#include <unistd.h>

#include "image/cache.h"
#include "inject/output_header.h"
#include "inject/rewrite.h"
#include "inject/unwinding.h"
#include "io/paths.h"
#include "perfdata/compression.h"
#include "unwind/unwinder.h"

namespace jitinject::inject {
namespace {

using image::Placement;
using recording::Recording;

std::unique_ptr<Recording> open_recording(const Options& options, Passes& passes) {
  perfdata::Input input = perfdata::open_input(options.input, passes);
  if (options.require_own_input && options.input != "-" && input.owner != 0 &&
      input.owner != geteuid()) {
    throw Error(input.name,
                fmt::format("owned by user {}, not by you or root (-f reads it)", input.owner));
  }
  return std::make_unique<Recording>(options.input, std::move(input), passes);
}

void load_code(Analysis& analysis, const Options& options, Passes& passes) {
  analysis.functions = std::make_unique<jit::FunctionStore>();
  analysis.code = std::make_unique<jit::Code>(*analysis.recording, options.sources,
                                              *analysis.functions, passes);
}

bool is_recording_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path / "data", ignored);
}

io::Output& add_recording(const Options& options, io::Outputs& outputs) {
  io::Output& output = is_recording_folder(options.output)
                           ? outputs.add_file_or_folder(options.output, io::kRecordingOutput)
                           : outputs.add(options.output, io::kRecordingOutput);
  const std::string input = options.input == "-" ? "/dev/stdin" : options.input;
  if (options.keep_old_output) {
    output.keep_old(input);
  } else if (!output.is_stream() && io::is_same_file(input, options.output)) {
    throw Error(options.output,
                "this is the input; to replace it and keep it as .old, give it with -i");
  }
  return output;
}

// A --kcore recording is a folder, and so is its output.
void carry_kcore_over(const Recording& recording, const Options& options, io::Output& output,
                      std::vector<std::string>& warnings) {
  const std::vector<std::filesystem::path>& folders = recording.input().kcore_folders;
  if (output.is_stream()) {
    if (!folders.empty())
      warnings.emplace_back("a stream cannot hold the input's kcore_dir, so it is left out");
  } else if (!folders.empty()) {
    output.make_folder("data", folders);
  } else if (is_recording_folder(options.output) && !options.keep_old_output) {
    throw Error(options.output, "cannot create: Is a directory");
  }
}

// One attempt at writing the outputs, from code that has been indexed.
class Injection {
 public:
  Injection(const Options& options, io::Output& output, ImageFiles& image_files, Outcome& outcome,
            Passes& passes)
      : options_(options),
        output_(output),
        image_files_(image_files),
        outcome_(outcome),
        passes_(passes),
        recording_(*outcome.analysis.recording),
        functions_(*outcome.analysis.functions),
        code_(*outcome.analysis.code),
        sets_(image::sets_of(code_.index())),
        space_(recording_, code_.index()),
        compression_level_(options.compression.value_or(input_compression_level())) {
    outcome_.functions = 0;
  }

  void run() {
    // What we add names the image, which depends on what the samples hit. In a plain file that can
    // be filled in afterwards; otherwise the samples are read twice.
    const bool is_file = !output_.is_stream();
    if (sets_.empty() && (is_file || options_.native_build_ids == NativeBuildIds::kNone)) {
      write_recording({}, {}, nullptr, {});
      return;
    }
    if (outcome_.mode.kind == AddressMode::kSymbolised) {
      if (is_file && compression_level_ == 0 && write_in_one_pass()) return;
      if (write_after_survey()) return;
      outcome_.mode = {AddressMode::kAddressesKept,
                       "no part of the address space is free for the image"};
    }
    write_with_addresses_kept();
  }

 private:
  int input_compression_level() const {
    const std::optional<int> level = recording_.header().compression_level();
    return level ? std::clamp(*level, 1, perfdata::Compressor::max_level()) : 0;
  }

  // False if the guess that this rests on was wrong: that some code is sampled, and that no
  // address which stays is in the window.
  bool write_in_one_pass() {
    passes_.begin("place");
    const std::optional<Placement> placement = Placement::of_all(sets_, functions_);
    const std::optional<u64> window =
        placement ? space_.find_window(placement->window_size()) : std::nullopt;
    if (!placement || !window) return false;
    const Range window_range = Range::sized(*window, placement->window_size());

    std::vector<ImageReference> images(placement->images().size());
    for (size_t image = 0; image < images.size(); ++image)
      images[image].path = image_files_.recorded_path(image, {});
    perfdata::Header header = output_header(recording_, 0);
    const io::File& file = output_.file();
    perfdata::Writer writer(file, perfdata::Format::kFile, header);
    const u64 records_offset = writer.offset();
    Resolvers resolvers(recording_, code_, space_, {&*placement, window_range});
    const std::vector<Edit> unnamed = window_edits(*placement, images, *window);
    rewrite(recording_, resolvers, unnamed, 0, writer, passes_);
    SeenCode seen_code = std::move(resolvers).finish();
    if (!seen_code.saw_jit_code() || !seen_code.space.is_free(window_range)) {
      space_ = seen_code.space;
      output_.discard();
      return false;
    }

    images = write_images(*placement, seen_code.loads, *window);
    overwrite_edits(file, records_offset, unnamed, window_edits(*placement, images, *window));
    add_build_ids(header, recording_, options_, seen_code, images);
    writer.finish(header);
    outcome_.analysis.tallies = std::move(seen_code.tallies);
    return true;
  }

  // False if there is no room for a window.
  bool write_after_survey() {
    // Only stack words in the window are looked at, so the survey needs the likely one.
    const std::optional<u64> likely = space_.find_window(2 * kGiB);
    SeenCode seen_code = surveyed({nullptr, likely ? Range::sized(*likely, 2 * kGiB) : Range{}});
    const Placement placement = Placement::of_marked(sets_, functions_, seen_code.loads);
    const std::optional<u64> window = seen_code.space.find_window(placement.window_size());
    if (!window) return false;
    const std::vector<ImageReference> images = write_images(placement, seen_code.loads, *window);
    write_recording(window_edits(placement, images, *window),
                    {&placement, Range::sized(*window, placement.window_size())}, &seen_code,
                    images);
    return true;
  }

  void write_with_addresses_kept() {
    const bool maps_all = outcome_.mode.kind == AddressMode::kAllMapped;
    SeenCode seen_code = surveyed({.collect_ranges = true});
    if (maps_all) seen_code.loads = image::all_marked(code_.index().load_count());
    const Placement placement = Placement::of_marked(sets_, functions_, seen_code.loads);
    const std::vector<ImageReference> images = write_images(placement, seen_code.loads, 0);
    EditList edits(recording_, code_, placement, images);
    if (maps_all) edits.map_all_loads();
    edits.map_sampled_ranges(seen_code.sampled_ranges);
    write_recording(std::move(edits).finish(), {}, &seen_code, images);
  }

  SeenCode surveyed(const ResolveOptions& options) {
    Resolvers resolvers(recording_, code_, space_, options);
    survey(recording_, resolvers, passes_);
    passes_.begin("place");
    return std::move(resolvers).finish();
  }

  std::vector<Edit> window_edits(const Placement& placement, std::span<const ImageReference> images,
                                 u64 window) const {
    EditList edits(recording_, code_, placement, images);
    edits.map_window(window);
    return std::move(edits).finish();
  }

  std::vector<ImageReference> write_images(const Placement& placement, image::LoadMarks& seen,
                                           u64 window) {
    passes_.begin("image");
    placement.mark_originals(seen);
    std::vector<ImageReference> images;
    for (const image::ImagePlan& plan : placement.images()) {
      images.push_back(image_files_.end(image::write_image(image_files_.begin_next(), placement,
                                                           plan, seen, functions_, window)));
      outcome_.functions += images.back().written.functions;
    }
    functions_.require_unchanged();
    return images;
  }

  // `earlier` is null if the samples have not been read yet.
  void write_recording(std::span<const Edit> edits, const ResolveOptions& resolve,
                       const SeenCode* earlier, std::span<const ImageReference> images) {
    functions_.require_unchanged();
    perfdata::Header header = output_header(recording_, compression_level_);
    if (earlier) add_build_ids(header, recording_, options_, *earlier, images);
    if (output_.is_stream()) image_files_.publish_early();
    const auto format = output_.is_stream() ? perfdata::Format::kPipe : perfdata::Format::kFile;
    perfdata::Writer writer(output_.file(), format, header);
    Resolvers resolvers(recording_, code_, space_, resolve);
    rewrite(recording_, resolvers, edits, compression_level_, writer, passes_);
    SeenCode seen_code = std::move(resolvers).finish();
    if (!earlier) add_build_ids(header, recording_, options_, seen_code, images);
    writer.finish(header);
    outcome_.analysis.tallies = std::move(seen_code.tallies);
  }

  const Options& options_;
  io::Output& output_;
  ImageFiles& image_files_;
  Outcome& outcome_;
  Passes& passes_;
  const Recording& recording_;
  const jit::FunctionStore& functions_;
  const jit::Code& code_;
  std::vector<const model::CodeSet*> sets_;
  AddressSpace space_;
  int compression_level_;
};

}  // namespace

Outcome inject(const Options& options, io::Outputs& outputs, Passes& passes) {
  io::Output& output = add_recording(options, outputs);
  ImageFiles image_files(options, output.is_stream(), outputs);
  Outcome outcome;
  const std::shared_ptr<const Recording> recording = open_recording(options, passes);
  carry_kcore_over(*recording, options, output, outcome.warnings);
  const bool unwinds = options.unwind && unwind::has_user_stacks(*recording);

  // A runtime that is still running can truncate its dump, which should not cost the recording.
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    try {
      outcome.analysis.recording = recording;
      outcome.mode = choose_address_mode(*recording, options.keep_addresses);
      load_code(outcome.analysis, options, passes);
      if (unwinds) replace_stacks_by_chains(outcome.analysis, options, passes);
      Injection(options, output, image_files, outcome, passes).run();
      break;
    } catch (const FileChanged&) {
      if (attempt == kAttempts) throw;
      output.discard();
      image_files.discard_all();
    }
  }

  if (options.unwind && !unwinds) {
    outcome.warnings.emplace_back(
        "--unwind found no stack dumps. Record with `--call-graph dwarf` to get them.");
  }
  outcome.images = image_files.files();
  return outcome;
}

void add_to_cache(const std::filesystem::path& cache, Outcome& outcome) {
  for (const auto& [path, build_id] : outcome.images) {
    try {
      image::add_to_cache(cache, path, build_id);
    } catch (const std::runtime_error& error) {
      outcome.warnings.push_back(
          fmt::format("the image is not in the build-id cache: {}", error.what()));
    }
  }
}

Analysis analyse(const Options& options, Passes& passes) {
  Analysis analysis;
  analysis.recording = open_recording(options, passes);
  load_code(analysis, options, passes);
  Resolvers resolvers(*analysis.recording, *analysis.code,
                      AddressSpace(*analysis.recording, analysis.code->index()), {});
  survey(*analysis.recording, resolvers, passes);
  analysis.tallies = std::move(resolvers).finish().tallies;
  try_unwinding(analysis, options, passes);
  return analysis;
}

}  // namespace jitinject::inject
