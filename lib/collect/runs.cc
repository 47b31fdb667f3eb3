#include "collect/runs.h"

#include "collect/exports.h"
#include "perfdata/pieces.h"

namespace jitinject::collect {

std::vector<Inputs> sort_into_runs(const Inputs& inputs, Passes& passes) {
  std::vector<Inputs> runs;
  Inputs recordings;
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (inputs.size() > 1 && input != "-" && std::filesystem::is_regular_file(input, ignored) &&
        kind_of_input(input) == InputKind::kRecording) {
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

// Early exports come last, and are taken to be from the runtimes of the other runs. Otherwise
// another runtime's rule could give their functions names that pair with nothing.
void load_runs(std::span<const Inputs> runs, const Options& options, Passes& passes,
               const std::function<void(size_t, profile::Profile)>& take) {
  std::vector<size_t> early;
  Options with_runtimes = options;
  std::vector<const runtimes::Runtime*>& seen = with_runtimes.likely_runtimes;
  for (size_t run = 0; run < runs.size(); ++run) {
    if (kind_of_input(runs[run].front()) == InputKind::kEarlyExport) {
      early.push_back(run);
      continue;
    }
    profile::Profile profile = load(runs[run], options, passes);
    for (const profile::Code& code : profile.codes) {
      if (code.kind == CodeKind::kJit && code.has_name && !std::ranges::count(seen, code.runtime))
        seen.push_back(code.runtime);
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

}  // namespace jitinject::collect
