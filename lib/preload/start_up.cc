// Before a runtime reads its options, fits ours to it, so that none keeps it from starting.
#include <alloca.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "preload/process.h"

// Null unless the process is one of the JDK's launchers, such as java or javac.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) int JLI_Launch();

// For a program whose environment has lost ASAN_OPTIONS.
extern "C" const char* default_asan_options() INTERPOSES("__asan_default_options");
const char* default_asan_options() { return preload::kAsanOption; }

namespace preload {
namespace {

// An empty value unsets the variable.
void set_joined(Text variable, Text front, Text back) {
  char* value = static_cast<char*>(alloca(front.size() + back.size() + 1));
  *std::ranges::copy(back, std::ranges::copy(front, value).out).out = '\0';
  if (*value) {
    setenv(Path(variable).c_str(), value, 1);
  } else {
    unsetenv(Path(variable).c_str());
  }
}

void withdraw(const Options& options) {
  const auto [front, back, had_them] = without(value_in(environ, options.variable), options);
  if (had_them) set_joined(options.variable, front, back);
}

bool file_contains(const char* path, Text text) {
  const int file = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const size_t size = lseek(file, 0, SEEK_END);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return false;
  const bool is_there = memmem(bytes, size, text.data(), text.size()) != nullptr;
  munmap(bytes, size);
  return is_there;
}

// `record` has tried only the java on PATH. The launchers of all releases that know the option find
// the JVM in this place.
void fit_options_to_the_jvm() {
  const Text options = value_in(environ, kJvmMap.variable);
  if (!contains(options, kJvmFrames.words) || !is_claimed(kJvmMap.runtime)) return;
  const Text launcher = file_at(reinterpret_cast<const void*>(&JLI_Launch));
  if (!file_contains(Path(folder_in(launcher), "server/libjvm.so").c_str(), "DumpPerfMapAtExit")) {
    withdraw(kJvmMap);
  } else if (!contains(options, kJvmMap.words)) {
    set_joined(kJvmMap.variable, Path(kJvmMap.words, " ").text(), options);
  }
}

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
  if (&JLI_Launch) fit_options_to_the_jvm();
  if (is_node()) fit_options_to_a_snapshot(Arguments().text());
  errno = error;
}

}  // namespace
}  // namespace preload
