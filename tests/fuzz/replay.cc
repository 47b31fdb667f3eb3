// Stands in for libFuzzer: tries each file that is named once, and prints its name first.
#include <iostream>

#include "fuzz.h"

// NOLINTNEXTLINE(bugprone-exception-escape): a crash is how it reports a failure.
int main(int count, char** arguments) {
  for (const char* path : std::span(arguments, count).subspan(1)) {
    std::cout << path << '\n' << std::flush;
    const jitinject::Buffer input = jitinject::io::File::open(path).read_up_to(0, UINT64_MAX);
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
