// wasmtime names a function as the guest's name section does, and demangles that itself. Only where
// it knows no name does it write a symbol of its own.
#include "runtimes/wasmtime.h"

#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::wasmtime {
namespace {

// Takes `front`, a number and `back` off the front.
std::optional<u32> take_between(Text& text, Text front, Text back) {
  Text rest = text;
  if (!take_front(rest, front)) return std::nullopt;
  u32 number = 0;
  const char* start = std::to_address(rest.begin());
  const auto [stop, error] = std::from_chars(start, std::to_address(rest.end()), number);
  rest.remove_prefix(stop - start);
  if (error != std::errc() || !take_front(rest, back)) return std::nullopt;
  text = rest;
  return number;
}

std::optional<Text> guest_name(Text symbol) {
  const std::optional<FunctionSymbol> parts = parse_function_symbol(symbol);
  return parts && !parts->name.empty() ? std::optional(parts->name) : std::nullopt;
}

// Rust's newer mangling leaves one after each crate, as in stock[83226ff21ba41a7d]::price.
std::string without_crate_hashes(Text name) {
  constexpr size_t kFewestDigits = 10;  // There are 16, less any leading zeros.
  std::string kept;
  for (size_t end = 0; (end = name.find("]::")) != kNowhere; name.remove_prefix(end + 1)) {
    const size_t open = name.substr(0, end).find_last_not_of(kHexDigits);
    const bool is_hash = open != kNowhere && name[open] == '[' && end - open > kFewestDigits;
    kept += name.substr(0, is_hash ? open : end + 1);
  }
  return kept += name;
}

std::optional<std::string> demangle(Text symbol) {
  Text name = guest_name(symbol).value_or(symbol);
  if (const Text hash = rust_hash_in(name); !hash.empty() && name.ends_with(hash))
    name.remove_suffix(hash.size() + 3);
  if (name.size() == symbol.size() && name.find("]::") == kNowhere) return std::nullopt;
  std::string plain = without_crate_hashes(name);
  return plain == symbol ? std::nullopt : std::optional(std::move(plain));
}

std::optional<ParsedSymbol> parse_symbol(Text symbol, Text /*first_file*/) {
  const std::optional<FunctionSymbol> parts = parse_function_symbol(symbol);
  if (!parts && !is_trampoline(symbol)) return std::nullopt;
  ParsedSymbol parsed = named(guest_name(symbol).value_or(symbol));
  if (!parts) parsed.function.role = Role::kLibrary;
  if (parts && parts->name.empty()) parsed.function.index = parts->index;
  return parsed;
}

constexpr Symbols kSymbols{.parse = parse_symbol,
                           .are_marked = true,
                           .other_code = Role::kProgram,
                           .demangle = demangle,
                           .guest_name = guest_name,
                           .compiles_once = true};

// The program is the guest, without C's library. roles.cc has the rules for Rust's and for files.
constexpr FrameRules kFrames{
    .library_names =
        "^dlmalloc|^dlfree|^__wasi|^malloc$|^free$|^memcpy$|^memmove$|^memset$|"
        "^memcmp$|^strlen$|printf$|^printf_core$",
    .namespaces =
        "^wasmtime::|^wasmtime_|^<wasmtime|^cranelift|^<cranelift|^regalloc2::|^winch_codegen::|^"
        "wasmparser::",
    .profiling = "profiling_agent::|jit_debug::perf_jitdump",
    .gc = "::gc::enabled::|::do_gc$",
    .compiler =
        "cranelift|^regalloc2::|^winch_codegen::|^wasmtime::compile::|^wasmtime_environ::compile::",
    .glue = "catch_traps|^wasmtime_setjmp|::array_call|::invoke_wasm",
    .service_threads = "^tokio-|^wasmtime-"};

constexpr std::array kAll{
    Runtime{.name = "wasmtime",
            .id = "wasmtime",
            .files = {"wasmtime", "*libwasmtime*.so"},
            .switches = {"--profile=[jp]*", "--jitdump", "jitdump"},
            .remedy = "put --profile=jitdump before the module (up to release 7: --jitdump), or "
                      "set Config::profiler",
            .flag = {.words = "--profile=jitdump",
                     .after = "run serve",
                     .not_after = "compile completion config explore help objdump settings wast "
                                  "wizer -h --help -V --version",
                     .trial = "run {} --help",
                     .older = "--jitdump"},
            .writes = {kDump},
            .writes_in_working_folder = true,
            .valued_options = "--profile --dir --env --invoke --preload -C -D -O -S -W",
            .if_overwritten = "Have it opened once: with wasmtime, use release 8 or later, or one "
                              "Engine for all modules.",
            .embedding = Runtime::kIsEmbedded,
            .symbols = kSymbols,
            .frames = kFrames},
};

}  // namespace

std::optional<FunctionSymbol> parse_function_symbol(Text symbol) {
  const std::optional<u32> module = take_between(symbol, "wasm[", "]::");
  std::optional<u32> index = module ? take_between(symbol, "function[", "]") : std::nullopt;
  // In the earliest releases, these are a .cwasm's and a dump's.
  if (!module) index = take_between(symbol, "_wasm_function_", "");
  if (!module && !index) index = take_between(symbol, "<wasm function ", ">");
  if (!index || (!symbol.empty() && !take_front(symbol, "::"))) return std::nullopt;
  return FunctionSymbol{module.value_or(0), *index, symbol};
}

bool is_trampoline(Text symbol) {
  if (parse_function_symbol(symbol)) return false;
  return take_any_front(
      symbol, {"wasm[", "signatures[", "wasm::trampoline[", "_trampoline_", "wasmtime_builtin_",
               "module_start[", "component-", "resource_drop_trampoline", "native_to_array",
               "wasm_to_array", "wasm_to_host", "host_to_wasm"});
}

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::wasmtime
