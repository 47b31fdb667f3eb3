// LuaJIT, which compiles traces: hot paths that may cross several functions.
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::luajit {
namespace {

// TRACE_3::app.lua:12. Traces are numbered as they are compiled, so only their place lasts.
std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  if (!take_front(text, "TRACE_")) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(kDigits), text.size()));
  const std::optional<u32> line = take_front(text, "::") ? take_number(text, ':') : std::nullopt;
  if (!line) return std::nullopt;
  return named("(trace)", {"trace", Tier::kHighest}, text, *line);
}

constexpr std::array kAll{
    Runtime{.name = "LuaJIT",
            .files = {"luajit*", "libluajit*.so*"},
            .remedy = "rebuild it with -DLUAJIT_USE_PERFTOOLS",
            .callers = Runtime::kNoMeans,
            .symbols = {.parse = parse_symbol, .are_marked = true}},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::luajit
