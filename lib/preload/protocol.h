// What `record`, its preloaded library and the JVM's agent agree on.
//
// The library lies in a folder that `record` makes for the run, and that also holds:
// - RUNTIME: an empty file, such as node, which says that its options in the environment are ours.
// - flag-PID: likewise for the flag that we added to this process's command.
// - The agent, and the file on which `record` holds a lock for as long as that is to write.
// - PID.N/: the dump and map that our flags, or the agent, made a process write.
// - ID.note: for any other dump or map that a process created. It has the file's path, the library
//   or program that created it, the program, and the program's arguments, each ended by a NUL. ID
//   is the file's device and inode, as MAJOR-MINOR-INODE.
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string_view>

namespace preload {

constexpr std::string_view kLibraryName = "preload.so";
constexpr std::string_view kFlagClaimPrefix = "flag-";
constexpr std::string_view kNoteEnding = ".note";
constexpr std::string_view kAgentName = "libjitinject-jvmti.so";
constexpr std::string_view kAgentLockName = "recording.lock";
// An attached agent's option is its folder. This comes first if the JVM has DebugNonSafepoints on.
constexpr std::string_view kAllPlacesKnown = "non-safepoints,";

// The agent's entry for the library. It returns false if the JVM is not up yet, and should then be
// called again later.
using StartAgent = bool(void* jni, const char* folder);
constexpr const char* kStartAgentName = "jitinject_start_agent";

// Options that `record` puts first in a variable, and that the library may take out again.
struct Options {
  std::string_view runtime;
  std::string_view variable;
  char separator;
  std::string_view words;
  std::string_view optional_words{};  // that may follow them
};
// V8 buffers its dump, which a signal loses, but writes its map line by line.
constexpr Options kNode{"node", "NODE_OPTIONS", ' ', "--perf-prof --perf-basic-prof",
                        "--interpreted-frames-native-stack"};
constexpr Options kDeno{"deno", "DENO_V8_FLAGS", ',',
                        "--perf-prof,--perf-basic-prof,--interpreted-frames-native-stack"};
// Those of node's options whose value is the next word.
constexpr std::string_view kNodesValuedOptions =
    "-e --eval -p --print -r --require --import --loader --experimental-loader -C --conditions "
    "--env-file --title --input-type --inspect-port --disable-warning";
constexpr Options kJvmFrames{"jvm", "JAVA_TOOL_OPTIONS", ' ', "-XX:+PreserveFramePointer"};
// Only HotSpot 16 and later know this. The last option locks again what the first has unlocked.
constexpr Options kJvmMap{
    "jvm", "JAVA_TOOL_OPTIONS", ' ',
    "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-UnlockDiagnosticVMOptions"};

constexpr Options kRuby{"ruby", "RUBYOPT", ' ', "--yjit-perf"};

// GCC's ASan otherwise refuses to start after a preloaded library.
constexpr const char* kAsanOption = "verify_asan_link_order=0";

// Whether `program` will run without `library`. If it is for another machine or word size, its
// loader would also complain on standard error. If it gains privileges, its loader clears
// LD_PRELOAD.
inline bool cannot_load(const char* program, const char* library) {
  struct statx status{};
  // Before release 2.33, glibc has no symbol for stat().
  syscall(SYS_statx, AT_FDCWD, program, 0, STATX_MODE | STATX_UID, &status);
  if ((status.stx_mode & S_ISUID) && status.stx_uid != getuid()) return true;
  if (!S_ISREG(status.stx_mode)) return false;

  const auto header_of = [](const char* path) {
    Elf32_Ehdr header{};  // Both classes begin alike.
    const int file = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && pread(file, &header, sizeof header, 0) < 0) header = {};
    if (file >= 0) close(file);
    return header;
  };
  const Elf32_Ehdr its = header_of(program);
  if (std::string_view(reinterpret_cast<const char*>(its.e_ident), SELFMAG) != ELFMAG) return false;
  const Elf32_Ehdr ours = header_of(library);
  return its.e_ident[EI_CLASS] != ours.e_ident[EI_CLASS] || its.e_machine != ours.e_machine;
}

}  // namespace preload
