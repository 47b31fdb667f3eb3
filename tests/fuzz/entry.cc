#include "fuzz.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    jitinject::with_threads(1, [&] { jitinject::fuzz::try_input({data, size}); });
  } catch (const jitinject::Error& error) {
    jitinject::fuzz::require(!error.cause().empty());
  }
  return 0;
}
