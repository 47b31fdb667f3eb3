// bun, whose engine is JavaScriptCore.
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::bun {
namespace {

// "JSC-FTL: name#AMTyGP", where the hash is of the function's source.
std::optional<ParsedSymbol> parse_symbol(Text whole, Text /*first_file*/) {
  constexpr size_t kHashSize = 6;
  Text text = whole;
  if (!take_front(text, "JSC-")) return std::nullopt;
  Tier tier;
  if (take_front(text, "Baseline: ")) {
    tier = {"Baseline", Tier::kBaseline};
  } else if (take_front(text, "DFG: ")) {
    tier = {"DFG", Tier::kOptimised};
  } else if (take_front(text, "FTL: ")) {
    tier = {"FTL", Tier::kHighest};
  }
  const size_t mark = text.rfind('#');
  if (tier.name.empty() || mark == kNowhere || text.size() != mark + 1 + kHashSize)
    return builtin(whole);
  ParsedSymbol symbol = named(text.substr(0, mark), std::move(tier));
  symbol.function.variant = text.substr(mark + 1);
  symbol.first_file = FirstFile::kMayBeInlined;
  return symbol;
}

constexpr FrameRules kFrames{.modules = "^node:|^bun:|^internal:",
                             .gc_threads = "^HeapHelper",
                             .compiler_threads = "^JITWorker"};

constexpr std::array kAll{
    Runtime{
        .name = "bun",
        .id = "bun",
        .files = {"bun"},
        .switches = {"BUN_JSC_useJITDump=1"},
        .remedy = "set BUN_JSC_useJITDump=1",
        .program = "bun",
        .settings = {Setting{
            .variable = "BUN_JSC_useJITDump", .value = "1", .trial = "-e 0", .trial_value = "0"}},
        .writes = {"*/jit-+([0-9])-+([0-9])*", kDump},
        .symbols = {.parse = parse_symbol, .are_marked = true},
        .frames = kFrames},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::bun
