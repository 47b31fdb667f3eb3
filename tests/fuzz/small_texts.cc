// Each line as a name, a formula and a time selection, and all of them as kallsyms.
#include "base/text.h"
#include "collect/options.h"
#include "dso/demangle.h"
#include "dso/kallsyms.h"
#include "fuzz.h"
#include "runtimes/symbols.h"

void jitinject::fuzz::try_small_texts(Bytes input) {
  dso::Kallsyms(std::string(as_text(input))).name_at(0x1010, 0);
  const std::vector<std::string_view> lines = split(as_text(input), "\n");
  const dso::Demangler demangle(lines);
  for (const std::string_view line : lines) {
    require(!demangle(line).empty() || line.starts_with('_'));
    const std::string name = runtimes::demangle(line, nullptr).value_or(std::string(line));
    require(runtimes::parse(name, {}, nullptr).function.kind == CodeKind::kJit);
    try {
      if (line.find_first_of("%,") != std::string_view::npos) {
        require(!collect::TimeSelection(line).ranges({5, UINT64_MAX}).empty());
        continue;
      }
      const collect::Formula formula{std::string(line)};
      std::vector<perfdata::Integer> values(formula.names().size(), -1);
      require(formula.evaluate(values).value <= INT64_MAX);
    } catch (const std::invalid_argument& refusal) {
      require(*refusal.what() != 0);
    }
  }
}
