// Julia, which compiles each method with LLVM.
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::julia {
namespace {

// julia_name_18, and jfptr_name_19, which unboxes the arguments for it.
std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  if (!take_any_front(text, {"julia_", "japi1_", "japi3_", "jfptr_"}) || !take_number(text, '_'))
    return std::nullopt;
  return named(text);
}

constexpr std::array kAll{
    Runtime{.name = "Julia",
            .id = "julia",
            .files = {"libjulia-codegen.so*", "julia"},
            .switches = {"ENABLE_JITPROFILING=1"},
            .remedy = "set ENABLE_JITPROFILING=1",
            .settings = {Setting{"ENABLE_JITPROFILING", "1"}},
            .writes = {kDump},
            .symbols = {.parse = parse_symbol, .are_marked = true}},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::julia
