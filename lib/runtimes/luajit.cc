// LuaJIT, which compiles traces: hot paths that may cross several functions.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::luajit {
namespace {

constexpr std::array kAll{
    Runtime{.name = "LuaJIT",
            .files = {"luajit*", "libluajit*.so*"},
            .remedy = "rebuild it with -DLUAJIT_USE_PERFTOOLS",
            .callers = Runtime::kNoMeans},
};

}  // namespace

std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::luajit
