#include "dwarf/line_unit.h"
#include "fuzz.h"
#include "jitdump/dump.h"

void jitinject::fuzz::try_jitdump(Bytes input) {
  const jitdump::Dump dump(input, jitdump::read_header(input, "input"), [](Range) {});
  std::vector<SourceLine> rows;
  for (const jitdump::CodeLoad& load : dump.loads()) {
    if (load.size == 0) continue;
    const std::optional<jitdump::Contents> contents = dump.contents(load);
    require(contents && contents->code.size() == load.size);
    dump.read_lines(load, dump.detected_line_bias(), rows);
    if (rows.empty()) continue;
    require(std::ranges::is_sorted(rows, {}, &SourceLine::offset) &&
            rows.back().offset < load.size);
    dwarf::LineUnit unit(8);
    unit.add_function("function", {0, load.size}, rows);
    require(!unit.finish().line.empty());
  }
}
