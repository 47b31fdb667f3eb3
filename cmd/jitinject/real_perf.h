#pragma once

namespace jitinject::cli {

// Replaces this process with the next perf on PATH that is not jitinject. Throws if there is none.
[[noreturn]] void execute_real_perf(char** argv);

}  // namespace jitinject::cli
