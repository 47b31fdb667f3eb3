// wasmtime names code as the guest does, so it has no rule for symbols.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::wasmtime {
namespace {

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
            .embedding = Runtime::kIsEmbedded},
};

}  // namespace

std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::wasmtime
