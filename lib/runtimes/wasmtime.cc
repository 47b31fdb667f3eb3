// wasmtime names code as the guest does, so it has no rule for symbols.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::wasmtime {
namespace {

// The program is the guest, without the standard libraries of Rust and C.
constexpr FrameRules kFrames{
    .library_names =
        "^core::|^std::|^alloc::|^<core::|^<std::|^<alloc::|^hashbrown::|^dlmalloc|^dlfree|^__rust|"
        "^__rdl_|"
        "^__wasi|^compiler_builtins::|^malloc$|^free$|^memcpy$|^memmove$|^memset$|^memcmp$|^strlen$"
        "|"
        "printf$|^printf_core$|_trampoline|^wasmtime_builtin",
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
            .frames = kFrames},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::wasmtime
