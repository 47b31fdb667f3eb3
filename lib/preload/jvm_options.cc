#include "preload/jvm_options.h"

#include <sys/mman.h>

#include <cstring>

#include "preload/process.h"

// The first is null unless the process is a launcher, and the second also before JDK 9.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) int JLI_Launch();
extern "C" __attribute__((weak, visibility("default"))) void JLI_InitArgProcessing();
// NOLINTEND(readability-identifier-naming)

namespace preload {
namespace {

// When C2 in JDK 8 renumbers the nodes of a method, it mixes up their lines and inlined methods
// (JDK-8201516). It does that once NodeLimitFudgeFactor nodes are dead. It also keeps twice that
// margin below MaxNodeLimit, so that is raised by as much.
constexpr Options kNoRenumbering{"jvm", "JAVA_TOOL_OPTIONS", ' ',
                                 "-XX:NodeLimitFudgeFactor=20000 -XX:MaxNodeLimit=116000"};
bool has_no_renumbering = false;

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

void add(const Options& options) {
  const Text theirs = value_in(environ, options.variable);
  if (!contains(theirs, options.words))
    set_joined(options.variable, Path(options.words, " ").text(), theirs);
}

// A lower limit of the user's would leave C2 no room, and the Zero JVM has no C2.
void keep_lines_right_in_jdk_8() {
  withdraw(kNoRenumbering);  // The launcher may have run itself again.
  const Arguments arguments;
  for (const Text words : {arguments.text(), value_in(environ, kNoRenumbering.variable),
                           value_in(environ, "_JAVA_OPTIONS")}) {
    if (contains(words, "NodeLimit") || contains(words, "-zero")) return;
  }
  add(kNoRenumbering);
  has_no_renumbering = true;
}

}  // namespace

// `record` has tried only the java on PATH. The launchers of all releases that write a map find the
// JVM in this place.
void fit_options_to_the_jvm() {
  if (!&JLI_Launch || !contains(value_in(environ, kJvmFrames.variable), kJvmFrames.words) ||
      !is_claimed(kJvmFrames.runtime))
    return;
  const Text launcher = file_at(reinterpret_cast<const void*>(&JLI_Launch));
  if (file_contains(Path(folder_in(launcher), "server/libjvm.so").c_str(), "DumpPerfMapAtExit")) {
    add(kJvmMap);
  } else {
    withdraw(kJvmMap);
  }
  if (!&JLI_InitArgProcessing && is_claimed(kAgentName)) keep_lines_right_in_jdk_8();
}

void withdraw_options_for_this_jvm() {
  if (has_no_renumbering) withdraw(kNoRenumbering);
}

}  // namespace preload
