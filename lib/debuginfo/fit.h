// A script may have been built again since it ran, and its map with it or without it. A dump has no
// hash of either, so we hold the positions that the three give against one another.
#pragma once

#include <span>

#include "base/search.h"
#include "debuginfo/source_map.h"

namespace jitinject::debuginfo {

// A function as a dump has it.
struct ScriptFunction {
  std::string name;
  Position start;                   // node 18 gives no column.
  std::vector<Position> positions;  // all that it has, sorted, if Sparkplug compiled it
  bool is_first_logged = false;     // and nameless, and in the first line

  bool has(Position position) const {
    const size_t count = count_up_to(std::span(positions), position.key(), &Position::key);
    return position == start || (count > 0 && positions[count - 1] == position);
  }
  bool is_top_level() const {
    return is_first_logged || (name.empty() && start.line == 1 && start.column <= 1);
  }
};
using ScriptFunctions = std::span<const ScriptFunction>;

// For bytecode from a code cache, V8 gives the offsets at which the function's line starts and ends
// in place of its line and column. Nothing unless `function` has such a start.
std::optional<u32> line_of_cached(const SourceText& script, const ScriptFunction& function);

// The first function that V8 cannot have found in this text. Null if there is none.
const ScriptFunction* first_misfit(const SourceText& script, ScriptFunctions functions);

// Whether the map's segments start at the script's tokens: near these functions, and at places
// all over it.
bool is_map_of(const SourceMap& map, const SourceText& script, ScriptFunctions functions);

}  // namespace jitinject::debuginfo
