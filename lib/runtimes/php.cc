// PHP with opcache's JIT, which compiles either functions or traces.
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::php {
namespace {

// JIT$name, or TRACE-2$name$6 with the line at which the trace starts. Stubs have two dollars.
std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  if (text.starts_with("JIT$$")) return builtin(text);
  const bool is_trace = take_front(text, "TRACE-");
  if (is_trace) text.remove_prefix(std::min(text.find_first_not_of("0123456789-"), text.size()));
  if (!take_front(text, is_trace ? "$" : "JIT$") || text.starts_with('$')) return std::nullopt;
  if (is_trace && !take_number(text, '$')) return std::nullopt;
  const Tier tier = is_trace ? Tier{"trace", Tier::kHighest} : Tier{"function", Tier::kOptimised};
  if (text.starts_with('/')) return named("{main}", tier, text);

  // {closure}:/a/w.php:7
  const size_t path = text.rfind("}:/");
  const std::optional<u32> line = path == kNowhere ? std::nullopt : take_number(text, ':');
  if (!line) return named(text, tier);
  return named(std::string(text.substr(0, text.find('{'))) + "{closure}", tier,
               text.substr(path + 2), *line);
}

constexpr std::array kAll{
    Runtime{.name = "PHP",
            .id = "php",
            .files = {"opcache.so", "php", "php[0-9]*"},
            .switches = {"*opcache.jit_debug=0x[123]0*"},
            .remedy = "add -d opcache.jit_debug=0x20",
            .flag = {"-d opcache.jit_debug=0x20"},
            .writes = {kMap, kDump},
            .valued_options = "-d -c -z",
            .callers = Runtime::kNoMeans,
            .symbols = {.parse = parse_symbol, .are_marked = true}},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::php
