// BEAM, the virtual machine of Erlang and Elixir.
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::erlang {
namespace {

// module:name/1, with a dollar before it in a perf map.
std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  take_front(text, "$");
  take_back(text, "-CodeInfoPrologue");
  Text front = text;
  if (text.find(':') == kNowhere || !take_number(front, '/')) return std::nullopt;
  if (!text.starts_with('\'') && (text.front() < 'a' || text.front() > 'z')) return std::nullopt;
  ParsedSymbol symbol = named(text);
  symbol.first_file = FirstFile::kMayBeInlined;
  return symbol;
}

constexpr std::array kAll{
    Runtime{.name = "Erlang",
            .id = "erlang",
            .files = {"beam.smp"},
            .switches = {"*+JPperf*"},
            .remedy = "add +JPperf true",
            .program = "erl",
            .settings = {Setting{"ERL_FLAGS", "+JPperf true", ' ', "-noshell -eval halt().",
                                 "+JPperf false"}},
            .writes = {kMap, kDump},
            .symbols = {.parse = parse_symbol}},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::erlang
