// The Dart VM.
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::dart {
namespace {

// Dart joins library, class and function with underscores, as in *library_Class_method. "::" is the
// class of top-level functions, and only optimised code has the star.
std::optional<ParsedSymbol> parse_symbol(Text text, Text first_file) {
  constexpr Text kTopLevel = "_::_";
  const bool is_optimised = take_front(text, "*");
  const bool is_top_level = take_front(text, kTopLevel.substr(1));
  ParsedSymbol symbol = named(text, is_optimised ? Tier{"optimised", Tier::kHighest}
                                                 : Tier{"unoptimised", Tier::kUnoptimised});
  Function& function = symbol.function;
  if (const size_t at = function.name.find(kTopLevel); at != kNowhere)
    function.name.replace(at, kTopLevel.size(), ".");
  move_to_variant(function, "@", kDigits, 7);  // A private name has a hash of its library's URL.
  // The lines are those of a listing that Dart writes for each compilation, and not of the source.
  symbol.first_file = FirstFile::kUnrelated;
  const bool is_darts =
      is_optimised || is_top_level || first_file.ends_with(".cmts") || !function.variant.empty();
  return is_darts ? std::optional(std::move(symbol)) : std::nullopt;
}

constexpr FrameRules kFrames{.library_names = "^dart."};

constexpr std::array kAll{
    Runtime{.name = "Dart",
            .id = "dart",
            .files = {"dartvm", "dart"},
            .switches = {"--generate[-_]perf[-_]*"},
            .remedy = "put --generate-perf-jitdump before the script",
            .flag = {"--generate-perf-jitdump"},
            .writes = {kDump, "*/jit-+([0-9])-+([0-9]).cmts"},
            .symbols = {.parse = parse_symbol, .other_code = Role::kProgram},
            .frames = kFrames},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::dart
