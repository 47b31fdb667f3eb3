// Numba writes no dump or map. It is known so that we can say so.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::numba {
namespace {

constexpr std::array kAll{
    Runtime{.name = "Numba",
            .files = {"libllvmlite.so"},
            .remedy = "compile the functions ahead of time with numba.pycc, which makes a library "
                      "with symbols",
            .has_support = false},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::numba
