// Watches a process create dumps and perf maps. Those that our flags would put in its working
// folder go into the run's folder. Of the others it leaves a note, as proof of who made them.
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "preload/process.h"
#include "preload/v8_files.h"

namespace preload {
namespace {

// Most calls end here, so this is quick and takes little of a stack that may be small.
bool may_be_for_perf(const char* path) {
  const Text name = path ? name_in(path) : Text();
  return name.starts_with("jit-") || name.starts_with("perf-") || name.starts_with("perfinfo-");
}

bool has_our_pid(Text name) {
  const Path pid(getpid());
  return any_word(name, "-.", [&](Text word) { return word == pid.text(); });
}

// A note that lacks a part proves nothing, so a failure needs no handling.
bool write_field(int note, Text text) {
  return write(note, text.data(), text.size()) >= 0 && write(note, "", 1) >= 0;
}

void leave_note(Text path, int file, const void* caller) {
  struct statx status{};
  if (syscall(SYS_statx, file, "", AT_EMPTY_PATH, STATX_INO, &status) != 0) return;
  const Path name(run_folder(), status.stx_dev_major, "-", status.stx_dev_minor, "-",
                  status.stx_ino, kNoteEnding);
  const int note = openat(AT_FDCWD, name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (note < 0) return;
  std::array<char, PATH_MAX> buffer{};
  const bool is_relative = !path.starts_with('/') && getcwd(buffer.data(), buffer.size());
  write_field(note, Path(buffer.data(), is_relative ? "/" : "", path).text());
  write_field(note, file_at(caller));
  const ssize_t size = readlink("/proc/self/exe", buffer.data(), buffer.size());
  write_field(note, Text(buffer.data(), std::max<ssize_t>(size, 0)));
  write_field(note, Arguments().text());
  close(note);
}

// Maps a perf map as runtimes map their dumps, so that the recording says whose it is.
void announce(const char* path) {
  const int file = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return;
  [[maybe_unused]] const void* marker =
      mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
  close(file);
}

int descriptor_of(int file) { return file; }
int descriptor_of(FILE* file) { return file ? fileno(file) : -1; }

// The process's children would not inherit it without our settings, so they must not with them.
template <class File>
File closed_on_exec(File file) {
  if (descriptor_of(file) >= 0) fcntl(descriptor_of(file), F_SETFD, FD_CLOEXEC);
  return file;
}

// `create` makes the file at the path that it is given.
template <class Create>
[[gnu::noinline]] auto watch(const char* path, bool may_be_v8s, const void* caller,
                             const Create& create) {
  const Text name = name_in(path);
  if (!has_our_pid(name)) return create(path);
  const bool is_map = name == Path("perf-", getpid(), ".map").text();
  const bool is_dump = name == Path("jit-", getpid(), ".dump").text();
  const V8Files& v8 = v8_files_of_ours();
  const bool is_ours = (may_be_v8s && ((is_map && v8.map) || (is_dump && v8.dump))) ||
                       (is_dump && is_claimed(Path(kFlagClaimPrefix, getpid()).text()));
  if (is_ours) {
    const Path ours(own_folder().text(), name);
    if (const auto file = create(ours.c_str()); descriptor_of(file) >= 0) {
      if (is_map) announce(ours.c_str());
      return file;
    }
  }
  const bool is_new = access(path, F_OK) != 0;
  const auto file = create(path);
  if (descriptor_of(file) < 0) return file;
  if (is_new) leave_note(path, descriptor_of(file), caller);
  if (is_map) announce(path);
  return file;
}

// V8 takes only a regular file for its log, and otherwise logs to standard output.
template <class Create>
[[gnu::noinline]] FILE* create_nameless(const Create& create) {
  const Path path(own_folder().text(), "v8-", syscall(SYS_gettid), ".log");
  FILE* file = create(path.c_str());
  unlink(path.c_str());
  return closed_on_exec(file);
}

using Open = int(const char*, int, ...);
using Fopen = FILE*(const char*, const char*);
using Mkostemp = int(char*, int);

int open_through(Next<Open>& next, const char* path, int flags, va_list rest, const void* caller) {
  const bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
  const auto create = [&](const char* at) { return next.get()(at, flags, mode); };
  if (!(flags & O_CREAT) || !may_be_for_perf(path)) return create(path);
  // libuv and Rust, which open the script's own files, always ask for O_CLOEXEC. V8 never does.
  const int file = watch(path, !(flags & O_CLOEXEC), caller, create);
  // A runtime must read its dump to map it. A shell's redirection only writes.
  return (flags & O_ACCMODE) == O_RDWR ? closed_on_exec(file) : file;
}

FILE* fopen_through(Next<Fopen>& next, const char* path, const char* mode, const void* caller) {
  const auto create = [&](const char* at) { return next.get()(at, mode); };
  if (!path || !mode || mode[0] == 'r') return create(path);
  if (v8_files_of_ours().log && is_v8_log(path)) {
    if (FILE* file = create_nameless(create)) return file;
  }
  return may_be_for_perf(path) ? closed_on_exec(watch(path, true, caller, create)) : create(path);
}

// JavaScriptCore's way.
int mkostemp_through(Next<Mkostemp>& next, char* path, int flags, const void* caller) {
  const int file = next.get()(path, flags);
  if (file >= 0 && may_be_for_perf(path) && has_our_pid(name_in(path)))
    leave_note(path, file, caller);
  return file;
}

Next<Open> next_open("open");
Next<Open> next_open64("open64", "open");
Next<Fopen> next_fopen("fopen");
Next<Fopen> next_fopen64("fopen64", "fopen");
Next<Mkostemp> next_mkostemp("mkostemp");
Next<Mkostemp> next_mkostemp64("mkostemp64", "mkostemp");

// open() may be called in a signal handler, and dlsym() may not.
__attribute__((constructor)) void find_next_open() {
  next_open.get();
  next_open64.get();
  dlerror();
}

}  // namespace

extern "C" {
int our_open(const char* path, int flags, ...) INTERPOSES("open");
int our_open64(const char* path, int flags, ...) INTERPOSES("open64");
FILE* our_fopen(const char* path, const char* mode) INTERPOSES("fopen");
FILE* our_fopen64(const char* path, const char* mode) INTERPOSES("fopen64");
int our_mkostemp(char* path, int flags) INTERPOSES("mkostemp");
int our_mkostemp64(char* path, int flags) INTERPOSES("mkostemp64");
}

int our_open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_through(next_open, path, flags, rest, __builtin_return_address(0));
  va_end(rest);
  return file;
}

int our_open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_through(next_open64, path, flags, rest, __builtin_return_address(0));
  va_end(rest);
  return file;
}

FILE* our_fopen(const char* path, const char* mode) {
  return fopen_through(next_fopen, path, mode, __builtin_return_address(0));
}

FILE* our_fopen64(const char* path, const char* mode) {
  return fopen_through(next_fopen64, path, mode, __builtin_return_address(0));
}

int our_mkostemp(char* path, int flags) {
  return mkostemp_through(next_mkostemp, path, flags, __builtin_return_address(0));
}

int our_mkostemp64(char* path, int flags) {
  return mkostemp_through(next_mkostemp64, path, flags, __builtin_return_address(0));
}

}  // namespace preload
