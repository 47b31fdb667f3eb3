// PyPy writes no dump or map. It is known so that we can say so.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::pypy {
namespace {

constexpr std::array kAll{
    Runtime{.name = "PyPy",
            .files = {"pypy*", "libpypy*"},
            .remedy = "use a profiler that is made for PyPy, such as vmprof",
            .has_support = false,
            .callers = Runtime::kNoMeans},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::pypy
