#include "inject/whole_image.h"

#include <fmt/format.h>

#include <deque>

#include "base/text.h"
#include "image/image_writer.h"
#include "io/other_profiles.h"
#include "io/paths.h"
#include "io/spool.h"
#include "jit/code.h"
#include "jit/find_sources.h"
#include "jit/loads.h"

namespace jitinject::inject {
namespace {

using jit::JitFile;
using jit::SourceKind;

// Gathers the loads of any number of inputs under one numbering.
class Collection {
 public:
  Collection(const session::Options& options, Passes& passes)
      : options_(options), passes_(passes), wasm_places_{options.wasm, options.trust} {}

  void add(std::span<const std::string> paths) {
    std::vector<std::string> recordings;  // Some may be pieces of one.
    for (const std::string& path : paths) {
      std::error_code ignored;
      if (std::filesystem::is_directory(path, ignored)) {
        recordings.push_back(path);
        continue;
      }
      io::File file = io::as_plain_file(io::File::open(path), [](Bytes) {});
      const Buffer start = file.read_up_to(0, sizeof(u64));
      if (!perfdata::has_magic(start)) {
        add_file(std::make_shared<JitFile>(std::move(file), jitdump::has_magic(start)
                                                                ? SourceKind::kJitdump
                                                                : SourceKind::kPerfMap));
      } else if (std::filesystem::is_regular_file(path, ignored)) {
        recordings.push_back(path);
      } else {
        add_recording({perfdata::open_input(path, std::move(file), passes_), passes_});
      }
    }
    for (const auto& recording : recording::open_recordings(recordings, passes_))
      add_recording(*recording);
  }

  WholeImage write(const io::File& file, const std::string& first_input) {
    passes_.begin("image");
    std::vector<const model::CodeSet*> sets;
    size_t load_count = 0;
    for (model::CodeSet& set : sets_) {
      // A perf map does not name its machine, so it goes with the dumps.
      if (set.target.machine == EM_NONE) set.target = target_.value_or(perfdata::host_target());
      set.first_load = std::exchange(load_count, load_count + set.index.spans().size());
      sets.push_back(&set);
    }
    const image::LoadMarks marks = image::all_marked(load_count);
    const image::Placement placement = image::Placement::of_marked(sets, functions_, marks);
    if (placement.images().empty()) {
      throw Error(first_input, warnings_.empty()
                                   ? "no JIT function was found"
                                   : "no JIT function was found: " + warnings_.front());
    }
    if (placement.images().size() > 1)
      throw Error(file.name(), "the inputs are for different machines; make an image for each");
    const debuginfo::Provider debug_info(
        functions_, {options_.source_files, folders_, options_.trust}, wasm_places_);
    const u64 functions =
        image::write_image(file, placement, placement.images().front(), marks, debug_info, 0)
            .functions;
    for (const debuginfo::MapProblem& problem : debug_info.problems()) {
      if (problem.is_serious()) warnings_.push_back(problem.message());
    }
    for (const guests::Problem& problem : debug_info.guests().problems()) {
      if (problem.is_serious) warnings_.push_back(problem.message());
    }
    functions_.require_unchanged();
    return {functions, warnings_};
  }

 private:
  void add_recording(const recording::Recording& recording) {
    const jit::Code code(recording, options_.sources,
                         dso::search_paths_for(recording, options_.dsos, options_.trust), {},
                         functions_, passes_);
    wasm_places_ = std::move(wasm_places_).with(code);
    std::ranges::copy(code.folders(), std::back_inserter(folders_));
    for (const model::CodeSet& set : code.index().sets()) {
      BigArray<model::Span> spans(set.index.spans().size());
      std::ranges::copy(set.index.spans(), spans.begin());
      sets_.push_back({set.writers, set.target, model::SpanIndex(std::move(spans))});
      target_ = set.target;
    }
    for (const jit::Source& source : code.sources()) {
      if (source.file) note_damage(*source.file);
      if (!source.file)
        warnings_.emplace_back(source.problem ? source.problem->what()
                                              : source.recorded_path + ": not found");
    }
  }

  void add_file(const std::shared_ptr<JitFile>& file) {
    passes_.begin("parse");
    file->parse();
    folders_.push_back(io::folder_of(file->path()));
    wasm_places_.options.folders.push_back(folders_.back());
    note_damage(*file);
    const jitdump::Dump* dump = file->dump();
    if (!dump && file->function_count() == 0) {
      const std::string_view kind = io::kind_of_profile(file->mapped().bytes());
      throw Error(file->path(), fmt::format("{}{}not a recording, a jitdump or a perf map", kind,
                                            kind.empty() ? "" : ", and "));
    }
    const model::FunctionId first = functions_.add(
        file, dump ? options_.sources.line_bias.value_or(dump->detected_line_bias()) : 0);
    if (dump) target_ = jit::target_of(*file, std::nullopt);
    const u32 pid = dump ? dump->header().pid : jit::pid_in_map_name(file->path()).value_or(0);
    sets_.push_back({{{0, pid}},
                     dump ? jit::target_of(*file, std::nullopt) : Target{},
                     jit::index_alone(*file, first)});
  }

  void note_damage(const JitFile& file) {
    if (const jitdump::Dump* dump = file.dump()) {
      if (const u64 lost = dump->health().damaged_bytes + dump->health().cut_bytes) {
        warnings_.push_back(
            fmt::format("{}: {} are damaged or cut short", file.path(), counted(lost, "byte")));
      }
    } else if (const u64 lines = file.map()->unreadable_lines) {
      warnings_.push_back(fmt::format("{}: {} could not be read, the first being line {}",
                                      file.path(), counted(lines, "line"),
                                      file.map()->first_unreadable_line));
    }
  }

  const session::Options& options_;
  Passes& passes_;
  guests::Places wasm_places_;
  jit::FunctionStore functions_;
  std::deque<model::CodeSet> sets_;
  std::vector<std::filesystem::path> folders_;  // of the inputs
  std::optional<Target> target_;
  std::vector<std::string> warnings_;
};

}  // namespace

WholeImage write_whole_image(const std::vector<std::string>& inputs, io::Output& output,
                             const session::Options& options, Passes& passes) {
  Collection collection(options, passes);
  collection.add(inputs);

  // The image is written out of order, which a stream does not allow.
  const io::File& file = output.file();
  const std::optional<io::File> spool =
      output.is_stream() ? std::optional(io::Spool(file.name()).finish()) : std::nullopt;
  WholeImage image = collection.write(spool ? *spool : file, inputs.front());
  if (spool) io::copy_contents(*spool, file);
  return image;
}

}  // namespace jitinject::inject
