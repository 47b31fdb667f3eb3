#pragma once

namespace jitinject::cli {

// Reads the command line, runs its command, reports any failure, and returns the exit code.
int run(int argc, char** argv);

}  // namespace jitinject::cli
