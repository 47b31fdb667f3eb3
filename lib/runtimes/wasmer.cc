// wasmer names code as the guest does, so it has no rule for symbols.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::wasmer {
namespace {

constexpr std::array kAll{
    Runtime{.name = "wasmer",
            .id = "wasmer",
            .files = {"wasmer", "libwasmer*.so"},
            .switches = {"--profiler", "--profiler=*"},
            .remedy = "put --profiler=perfmap between `run` and the module",
            .flag = {.words = "--profiler=perfmap",
                     .after = "run",
                     .needs_subcommand = true,
                     .trial = "run {} --help"},
            .writes = {kMap},
            .valued_options = "--profiler --dir --volume --mapdir --env --invoke -e -i",
            .embedding = Runtime::kIsEmbedded},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::wasmer
