// V8, the engine of node and deno. Both write the same symbols.
#include "runtimes/v8.h"

#include <fmt/format.h>

#include <tuple>

#include "base/text.h"
#include "runtimes/preloaded.h"
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::v8 {
namespace {

// Names and paths can both have spaces, so this looks for a word that starts a path or a URL.
size_t space_before_script(Text text) {
  for (size_t end = text.size(); end > 0;) {
    const size_t space = text.rfind(' ', end - 1);
    if (space == kNowhere) break;
    const Text word = text.substr(space + 1, end - space - 1);
    const size_t scheme = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
    if (word.starts_with('/') || (scheme != kNowhere && scheme > 0 && word[scheme] == ':'))
      return space;
    end = space;
  }
  return text.rfind(' ');
}

std::pair<Text, Tier::Rank> take_tier(Text& text) {
  constexpr std::array<std::tuple<Text, const char*, Tier::Rank>, 4> kMarkers{
      {{"~", "Ignition", Tier::kInterpreted},
       {"^", "Sparkplug", Tier::kBaseline},
       {"+", "Maglev", Tier::kOptimised},
       {"*", "TurboFan", Tier::kHighest}}};
  Text rest = text;
  take_front(rest, "o");  // The code was compiled to be entered in a running loop.
  for (const auto& [marker, name, rank] : kMarkers) {
    if (!take_front(rest, marker)) continue;
    take_front(rest, "'");  // The code was compiled for one closure.
    text = rest;
    return {name, rank};
  }
  return {"Ignition", Tier::kInterpreted};  // Bytecode that may never be optimised has no marker.
}

// V8 names a WebAssembly function by its index if the module does not name it.
bool is_made_up(Text name, u32 index) {
  if (name.empty()) return true;
  const bool has_form =
      take_front(name, "$func") || (take_front(name, "wasm-function[") && take_back(name, "]"));
  return has_form && name == std::to_string(index);
}

std::optional<ParsedSymbol> parse_javascript(Text text) {
  const std::optional<ScriptSymbol> parts = parse_script_symbol(text);
  if (!parts) return std::nullopt;
  const std::optional<std::string> path = path_in_file_url(parts->script);
  ParsedSymbol symbol = named(parts->name, {std::string(parts->tier), parts->rank},
                              path ? printable(*path) : parts->script, parts->line);
  symbol.function.column = parts->column;
  return symbol;
}

std::optional<Text> guest_name(Text symbol) {
  const std::optional<WasmSymbol> parts = parse_wasm_symbol(symbol);
  return parts ? std::optional(parts->name) : std::nullopt;
}

std::optional<std::string> respell(Text symbol, const Function& function) {
  if (const std::optional<Text> name = guest_name(symbol))
    return with_part(symbol, *name, function.name);
  const std::optional<ScriptSymbol> parts = parse_script_symbol(symbol);
  if (!parts) return std::nullopt;
  return fmt::format("{}{} {}:{}:{}", parts->mark, function.name, function.file, function.line,
                     function.column);
}

std::optional<ParsedSymbol> parse_wasm(Text text) {
  const std::optional<WasmSymbol> parts = parse_wasm_symbol(text);
  if (!parts) return std::nullopt;
  ParsedSymbol symbol = named(parts->name, parts->is_baseline ? Tier{"Liftoff", Tier::kBaseline}
                                                              : Tier{"TurboFan", Tier::kHighest});
  symbol.function.variant = std::to_string(parts->index);
  if (!parts->has_own_name) symbol.function.index = parts->index;
  return symbol;
}

std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  if (Text rest = text; take_any_front(
          rest, {"Builtin:", "BytecodeHandler:", "Handler:", "Stub:", "RegExp:", "RegExp."}))
    return builtin(text);
  std::optional<ParsedSymbol> symbol = parse_javascript(text);
  return symbol ? std::move(symbol) : parse_wasm(text);
}

constexpr Symbols kSymbols{
    .parse = parse_symbol,
    .are_marked = true,
    .guest_name = guest_name,
    .respell = respell,
    .interpreter = {"Builtin:InterpreterEntryTrampoline", "--interpreted-frames-native-stack",
                    "These are functions that V8 loaded from its snapshot or a code cache."},
    .builtin_marks = "Builtin: Builtins_ Builtin_ Runtime_",
    .frameless = "Builtin: Builtins_ BytecodeHandler:"};

// A builtin is "Builtin:Name" in the dump, and "Builtins_Name" in the copy that is in the program.
constexpr FrameRules kFrames{
    .library_files = "^https://jsr.io/|^https://deno.land/|/deno/npm/",
    .modules = "^node:|^ext:|^internal/",
    .files = "/libuv.so|/libv8",
    .namespaces = "^v8::|^node::|^Builtin:|^Builtins_|^BytecodeHandler:",
    .profiling =
        "PerfJitLogger|PerfBasicLogger|::V8FileLogger::|::Logger::CodeCreate|CodeEventLogger::|"
        "ExistingCodeLogger::",
    .gc =
        "::Heap::Collect|::Heap::PerformGarbage|::Heap::FinalizeIncremental|::Heap::"
        "StartIncremental|"
        "::Scavenger|MarkCompact|MarkSweep|IncrementalMarking|ConcurrentMarking|Sweeper::|MinorGC|"
        "PageEvacuationJob|PointersUpdatingJob|ClearingJob|::Unmapper::",
    .compiler =
        "^v8::internal::compiler::|^v8::internal::baseline::|^v8::internal::maglev::|"
        "^v8::internal::Compiler::|::Runtime_Compile|::Runtime_WasmCompile|CompileTask|CompileJob|"
        "OptimizingCompile|::Deoptimizer::|::TieringManager::|::RegExpImpl::Compile|"
        "::wasm::ExecuteLiftoff|::wasm::WasmCompilationUnit::",
    .event_loop =
        "^uv_run$|^node::SpinEventLoop|deno_core::runtime::jsruntime::JsRuntime::poll_event_loop",
    .glue =
        "^BytecodeHandler:|Handler$|CEntry|Trampoline|JSEntry|:Call|s_Call|:Construct|s_Construct|"
        "JSConstruct|InterpreterPush|InterpreterEnter|Builtin:Baseline|Builtins_Baseline|"
        "CompileLazy|"
        "AdaptorWith|ToWasm|WasmToJs|HandleApiCall|FunctionCallbackArguments|::Execution::|::"
        "Invoke|"
        "^v8::Function::Call|ResumeGenerator|RunMicrotasks|ReactionJob",
    .operations =
        "_Baseline|_WithFeedback|IC|RecordWrite|WriteBarrier|FastNew|FastCreate|Literal|"
        "CreateShallow|CreateEmpty|:To|s_To|GrowFast|StringAdd|StringEqual|StrictEqual|ForIn|"
        "InstanceOf|HasProperty|GetProperty|SetProperty|GetIterator|IteratorPrototypeNext|Typeof|"
        "Allocate|:Add$|s_Add$|Subtract$|Multiply$|Divide$|Modulus$|Equal$|LessThan$|GreaterThan$|"
        "Bitwise|:Shift|s_Shift|Increment$|Decrement$|::Runtime_StackGuard|BudgetInterrupt|"
        "::Runtime_New|::Runtime_Define|::Runtime_SetKeyed|::Runtime_Create",
    .service_threads = "^DelayedTaskSche|^SignalInspector"};

constexpr std::array kAll{
    Runtime{.name = "node",
            .id = preload::kNode.runtime,
            .files = {"node", "nodejs", "libnode.so*"},
            .switches = {"*--perf[-_]prof*", "*--perf[-_]basic[-_]prof*"},
            .remedy = "put --perf-prof before the script, or in NODE_OPTIONS",
            .program = "node",
            .settings = {setting_of(preload::kNode),
                         Setting{preload::kNode.variable, preload::kNode.optional_words, ' ',
                                 "--version"}},
            .writes_in_working_folder = true,
            .if_silent = "Support is left off in a node that builds or loads a snapshot.",
            .harm = "node refuses a snapshot that was built without our flags",
            .harm_comes_first = true,
            .valued_options = preload::kNodesValuedOptions,
            .callers = Runtime::kTopOfStack,
            .symbols = kSymbols,
            .frames = kFrames},
    Runtime{.name = "deno",
            .id = preload::kDeno.runtime,
            .files = {"deno"},
            .switches = {"--v8-flags=*--perf[-_]*prof*", "DENO_V8_FLAGS=*--perf[-_]*prof*"},
            .remedy = "put --v8-flags=--perf-prof between `run` and the script",
            .settings = {setting_of(preload::kDeno)},
            .writes_in_working_folder = true,
            .valued_options = "-c --config --import-map",
            .callers = Runtime::kTopOfStack,
            .symbols = kSymbols,
            .frames = kFrames},
};

}  // namespace

std::optional<ScriptSymbol> parse_script_symbol(Text symbol) {
  Text text = symbol;
  if (!take_any_front(
          text, {"JS:", "Script:", "Eval:", "LazyCompile:", "Function:", "InterpretedFunction:"})) {
    return std::nullopt;
  }
  ScriptSymbol parts;
  std::tie(parts.tier, parts.rank) = take_tier(text);
  parts.mark = symbol.substr(0, symbol.size() - text.size());
  const std::optional<u32> last = take_number(text, ':');
  if (!last) return std::nullopt;
  const std::optional<u32> line = take_number(text, ':');
  const size_t space = space_before_script(text);
  if (space == kNowhere) return std::nullopt;
  parts.name = text.substr(0, space);
  parts.script = text.substr(space + 1);
  parts.line = line.value_or(*last);
  parts.column = line ? *last : 0;
  return parts;
}

std::optional<WasmSymbol> parse_wasm_symbol(Text symbol) {
  const bool is_baseline = take_back(symbol, "-liftoff");
  if (!is_baseline && !take_back(symbol, "-turbofan")) return std::nullopt;
  const std::optional<u32> index = take_number(symbol, '-');
  if (!index || !take_any_front(symbol, {"JS:", "Function:"})) return std::nullopt;
  return WasmSymbol{symbol, *index, is_baseline, !is_made_up(symbol, *index)};
}

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::v8
