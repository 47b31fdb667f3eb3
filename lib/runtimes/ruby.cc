// CRuby with YJIT.
#include "runtimes/preloaded.h"
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::ruby {
namespace {

// "[JIT] name@/a/w.rb:4". Release 3.3 writes no file or line after a method's name.
std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  if (!take_front(text, "[JIT] ")) return std::nullopt;
  Text front = text;
  const std::optional<u32> line = take_number(front, ':');
  size_t at = front.find('@');
  if (!line || at == kNowhere) return named(text);
  if (front.substr(at).starts_with("@@")) ++at;  // A unary operator has a name such as -@.
  return named(front.substr(0, at), {}, front.substr(at + 1), *line);
}

constexpr std::array kAll{
    Runtime{.name = "Ruby",
            .id = preload::kRuby.runtime,
            .files = {"ruby", "ruby[0-9]*", "libruby*.so*"},
            .switches = {"*--yjit-perf*"},
            .remedy = "add --yjit --yjit-perf (3.3 or later)",
            .program = "ruby",
            // The first turns YJIT on. The second undoes that, and yields to the user's --yjit.
            .settings = {setting_of(preload::kRuby, "--disable-gems --disable-yjit -e 0"),
                         Setting{"RUBYOPT", "--disable-yjit", ' ', "--disable-gems -e 0",
                                 "--yjit-perf --disable-yjit", "RUBY_YJIT_ENABLE"}},
            .writes = {kMap},
            .valued_options = "-e -r -I -C",
            .callers = Runtime::kUserStacks,
            .symbols = {.parse = parse_symbol, .are_marked = true}},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::ruby
