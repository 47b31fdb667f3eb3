#include <fmt/format.h>

#include "advice/findings.h"
#include "base/text.h"

namespace jitinject::advice {

// A build has many scripts with one fault, so the first of each kind speaks for the others.
std::vector<Finding> source_map_findings(std::span<const debuginfo::MapProblem> problems) {
  std::map<std::pair<bool, bool>, std::vector<const debuginfo::MapProblem*>> by_kind;
  for (const debuginfo::MapProblem& problem : problems)
    by_kind[{problem.is_missing, !problem.is_serious()}].push_back(&problem);
  std::vector<Finding> findings;
  for (const auto& [kind, alike] : by_kind) {
    const debuginfo::MapProblem& first = *alike.front();
    std::string message = printable(first.message());
    if (alike.size() > 1)
      message += fmt::format(" (and the maps of {})", counted(alike.size() - 1, "more script"));
    findings.push_back({first.is_missing ? "source-map-missing" : "source-map-set-aside",
                        first.is_serious(), std::move(message),
                        "Put the script and the map of the build that ran in a folder, and name "
                        "that with --source-map-dir."});
  }
  return findings;
}

}  // namespace jitinject::advice
