// PostgreSQL compiles the expressions of costly queries with LLVM.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::postgresql {
namespace {

constexpr std::array kAll{
    Runtime{.name = "PostgreSQL",
            .files = {"llvmjit.so"},
            .switches = {"*jit_profiling_support=*"},
            .remedy = "set jit_profiling_support=on when connecting"},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::postgresql
