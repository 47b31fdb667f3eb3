// Mono, which runs .NET programs with a JIT of its own.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::mono {
namespace {

constexpr std::array kAll{
    Runtime{.name = "Mono",
            .id = "mono",
            .files = {"mono", "mono-sgen*", "libmonosgen*"},
            .switches = {"*--jitmap*", "*--jitdump*"},
            .remedy = "put --jitmap before the program, or in MONO_ENV_OPTIONS",
            .settings = {Setting{"MONO_ENV_OPTIONS", "--jitmap", ' '}},
            .writes = {kMap}},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::mono
