#include "collect/runs.h"

#include "collect/exports.h"
#include "perfdata/pieces.h"
#include "pprof/fields.h"

namespace jitinject::collect {
namespace {

bool can_be_read_again(const std::string& input) {
  std::error_code ignored;
  return input != "-" && std::filesystem::is_regular_file(input, ignored);
}

// Whether the runs name one function alike. One may have been injected by an early release, or have
// lost its source maps.
class SourceTerms {
 public:
  void add(const profile::Profile& profile) {
    double all = 0;
    double mapped = 0;
    for (const profile::Location& location : profile.locations) {
      const profile::Code& code = profile.codes[location.code];
      has_inlined_ |= profile.call_count(location) > 1;
      if (code.kind != CodeKind::kJit || profile.functions[code.function].role != Role::kProgram)
        continue;
      ++all;
      mapped += code.declared.has_value();
    }
    has_early_ |= profile.is_as_compiled;
    if (all == 0) return;
    least_mapped_ = std::min(least_mapped_, mapped / all);
    most_mapped_ = std::max(most_mapped_, mapped / all);
  }

  bool differ() const {
    return (has_early_ && (has_inlined_ || most_mapped_ > 0)) ||
           (least_mapped_ == 0 && most_mapped_ > kNotableShare) ||
           most_mapped_ - least_mapped_ > 0.5;
  }

 private:
  static constexpr double kNotableShare = 0.1;

  bool has_early_ = false;
  bool has_inlined_ = false;
  // These are shares of the program's locations.
  double least_mapped_ = 1;
  double most_mapped_ = 0;
};

// Exports of version 1 do not say which runtime wrote their symbols. They come last, and are taken
// to be from the runtimes of the other runs. Otherwise another runtime's rule could give their
// functions names that pair with nothing.
void load_each(std::span<const Inputs> runs, const Options& options, Passes& passes,
               const std::function<void(size_t, profile::Profile)>& take) {
  std::vector<size_t> early;
  Options with_runtimes = options;
  std::vector<const runtimes::Runtime*>& seen = with_runtimes.likely_runtimes;
  for (size_t run = 0; run < runs.size(); ++run) {
    if (export_version_of(runs[run].front()) == 1) {
      early.push_back(run);
      continue;
    }
    profile::Profile profile = load(runs[run], options, passes);
    // One that is known only by its symbols will be known so in the export too.
    const bool is_recognised = std::ranges::any_of(profile.owners, &profile::Owner::runtime);
    for (const profile::Code& code : profile.codes) {
      const runtimes::Runtime* runtime = is_recognised ? code.runtime : nullptr;
      if (code.kind == CodeKind::kJit && code.has_name && !std::ranges::count(seen, runtime))
        seen.push_back(runtime);
    }
    // The runtime that is said to run the threads comes first.
    for (const profile::Owner& owner : profile.owners) {
      if (!owner.runtime || (!seen.empty() && seen.front() == owner.runtime)) continue;
      std::erase(seen, owner.runtime);
      seen.insert(seen.begin(), owner.runtime);
    }
    take(run, std::move(profile));
  }
  for (const size_t run : early) take(run, load(runs[run], with_runtimes, passes));
}

}  // namespace

std::vector<Inputs> sort_into_runs(const Inputs& inputs, Passes& passes) {
  std::vector<Inputs> runs;
  Inputs recordings;
  for (const std::string& input : inputs) {
    if (inputs.size() > 1 && can_be_read_again(input) && export_version_of(input) == 0) {
      recordings.push_back(input);
    } else {
      runs.push_back({input});
    }
  }
  for (const perfdata::Pieces& pieces : perfdata::open_pieces(recordings, passes)) {
    runs.emplace_back();
    for (const perfdata::Input& piece : pieces) runs.back().push_back(piece.name);
  }
  return runs;
}

void load_runs(std::span<const Inputs> runs, Options options, Passes& passes,
               const std::function<void(size_t, profile::Profile)>& take,
               const std::function<void()>& start_over) {
  options.as_compiled = std::ranges::any_of(runs, [](const Inputs& run) {
    return Range{1, pprof::kFirstWithDeclarations}.contains(export_version_of(run.front()));
  });
  SourceTerms terms;
  load_each(runs, options, passes, [&](size_t run, profile::Profile profile) {
    terms.add(profile);
    take(run, std::move(profile));
  });
  if (options.as_compiled || !terms.differ()) return;
  for (const Inputs& run : runs) {
    if (can_be_read_again(run.front()) || perfdata::is_recording_folder(run.front())) continue;
    throw Error(run.front(),
                "only some runs have source maps or inlined functions, and this one cannot be read "
                "again without them. Save it to a file");
  }
  start_over();
  options.as_compiled = true;
  load_each(runs, options, passes, take);
}

}  // namespace jitinject::collect
