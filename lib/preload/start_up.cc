// Before a runtime reads its options, fits ours to it, so that none keeps it from starting.
#include <cerrno>

#include "preload/jvm_options.h"
#include "preload/process.h"

// For a program whose environment has lost ASAN_OPTIONS.
extern "C" const char* default_asan_options() INTERPOSES("__asan_default_options");
const char* default_asan_options() { return preload::kAsanOption; }

namespace preload {
namespace {

// V8 loads a snapshot only under the flags with which it was built.
void fit_options_to_a_snapshot(Text arguments) {
  const auto is_for_snapshot = [](Text word) {
    return word == "--build-snapshot" || word == "--build-snapshot-config" ||
           word == "--snapshot-blob" || word == "--experimental-sea-config" ||
           word == "--build-sea";
  };
  if (any_word(arguments, Text("\0=", 2), is_for_snapshot) && is_claimed(kNode.runtime))
    withdraw(kNode);
}

__attribute__((constructor(101))) void fit_options() {
  const int error = errno;
  library_path();
  fit_options_to_the_jvm();
  if (is_node()) fit_options_to_a_snapshot(Arguments().text());
  errno = error;
}

}  // namespace
}  // namespace preload
