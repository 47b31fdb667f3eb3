#pragma once

#include <optional>
#include <string>

namespace jitinject::cli {

// The next perf on PATH that is not jitinject.
std::optional<std::string> find_real_perf();

// Replaces this process with that. Throws if there is none.
[[noreturn]] void execute_real_perf(char** argv);

}  // namespace jitinject::cli
