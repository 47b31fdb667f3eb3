#include <fmt/format.h>

#include "advice/codes.h"
#include "advice/findings.h"
#include "base/text.h"

namespace jitinject::advice {

// A folder can have many files with one fault, so the first of each kind speaks for the others.
std::vector<Finding> wasm_findings(std::span<const guests::Problem> problems) {
  std::map<std::pair<guests::Problem::Kind, bool>, std::vector<const guests::Problem*>> by_kind;
  for (const guests::Problem& problem : problems)
    by_kind[{problem.kind, problem.is_serious}].push_back(&problem);
  std::vector<Finding> findings;
  for (const auto& [kind, alike] : by_kind) {
    const guests::Problem& first = *alike.front();
    std::string message = printable(first.message());
    if (alike.size() > 1)
      message += fmt::format(" (and likewise {})", counted(alike.size() - 1, "more file"));
    findings.push_back({first.sets_file_aside() ? kWasmFileSetAside : kWasmLinesMissing,
                        first.is_serious, std::move(message), first.remedy()});
  }
  return findings;
}

}  // namespace jitinject::advice
