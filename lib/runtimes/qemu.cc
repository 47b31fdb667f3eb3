// QEMU translates a guest's code, and names it by the guest's symbols and addresses.
#include "runtimes/runtime.h"

namespace jitinject::runtimes::qemu {
namespace {

constexpr std::array kAll{
    Runtime{.name = "QEMU",
            .files = {"qemu-*"},
            .switches = {"-jitdump", "-perfmap"},
            .remedy = "add -jitdump or -perfmap (8.0 or later)",
            .valued_options = "-L -E -cpu -M -m -machine -accel -kernel -drive -smp",
            .callers = Runtime::kNoMeans},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::qemu
