#include "debuginfo/fit.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "debuginfo/javascript.h"
#include "debuginfo/urls.h"

namespace jitinject::debuginfo {
namespace {

bool is_off_token(const SourceText& script, Position position) {
  const std::optional<size_t> offset = script.offset_of(position);
  return !offset || is_within_word(script.text(), *offset);
}

bool is_at_its_start(const SourceText& script, const ScriptFunction& function) {
  const std::optional<size_t> start = script.offset_of(function.start);
  return start && could_be_function(script.text(), *start, function.name);
}

bool fits(const SourceText& script, const ScriptFunction& function) {
  // The end of an arrow function's expression is the one position that may be within a word.
  const auto is_off = [&](Position position) { return is_off_token(script, position); };
  if (std::ranges::count_if(function.positions, is_off) > 1) return false;
  if (function.is_top_level()) return true;
  if (function.start.column == 0) return script.offset_of({function.start.line, 1}).has_value();
  return is_at_its_start(script, function) || line_of_cached(script, function);
}

bool fits(const SourceText& script, std::span<const Segment> block) {
  constexpr size_t kMostMisfits = 2;
  size_t misfits = 0;
  Position previous;
  for (const Segment& segment : block) {
    const auto [line, column] = segment.generated;
    // Some tools give each character a segment, and some give one to the end of a line.
    const bool is_in_row = previous == Position{line, column - 1};
    const bool starts_nothing = segment.source == Segment::kNone || column == 1;
    const bool is_bad =
        is_in_row ? !script.offset_of(previous) : is_off_token(script, segment.generated);
    misfits += is_bad && !starts_nothing;
    previous = segment.generated;
  }
  return misfits <= kMostMisfits;
}

}  // namespace

std::optional<u32> line_of_cached(const SourceText& script, const ScriptFunction& function) {
  const auto [first, end] = function.start;
  const std::optional<u32> line = script.line_between(first - 1, end - 1);
  return line && !is_at_its_start(script, function) ? line : std::nullopt;
}

const ScriptFunction* first_misfit(const SourceText& script, ScriptFunctions functions) {
  const auto found = std::ranges::find_if(
      functions, [&](const ScriptFunction& function) { return !fits(script, function); });
  return found == functions.end() ? nullptr : &*found;
}

bool is_map_of(const SourceMap& map, const SourceText& script, ScriptFunctions functions) {
  const std::string_view id = closing_comment(script.text(), "debugId");
  if (!id.empty() && !map.debug_id().empty()) return lower_case(id) == lower_case(map.debug_id());
  const Mappings& mappings = map.mappings();
  if (mappings.block_count() == 0) return true;
  constexpr size_t kPlaces = 256;
  std::set<size_t> blocks{mappings.block_count() - 1};
  for (size_t i = 0; i < kPlaces; ++i) blocks.insert(i * mappings.block_count() / kPlaces);
  for (const ScriptFunction& function : functions) blocks.insert(mappings.block_at(function.start));
  return std::ranges::all_of(
      blocks, [&](size_t block) { return fits(script, mappings.segments_in(block)); });
}

}  // namespace jitinject::debuginfo
