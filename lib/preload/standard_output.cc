// With --yjit-perf, Ruby names its map on standard output, which is the program's.
#include "preload/process.h"

// Null unless the process is Ruby.
extern "C" __attribute__((weak, visibility("default"))) void ruby_init();

namespace preload {
namespace {

using Write = ssize_t(int, const void*, size_t);
Next<Write> next_write("write");

// write() may be called in a signal handler, and dlsym() may not.
__attribute__((constructor)) void find_next_write() { next_write.get(); }

[[gnu::noinline]] bool is_rubys_line_of_ours(Text text) {
  if (text != Path("YJIT perf map: /tmp/perf-", getpid(), ".map\n").text()) return false;
  const auto [front, back, had_them] = without(value_in(environ, kRuby.variable), kRuby);
  return had_them && is_claimed(kRuby.runtime) && !contains(front, kRuby.words) &&
         !contains(back, kRuby.words) && !contains(Arguments().text(), kRuby.words);
}

}  // namespace

extern "C" Write our_write INTERPOSES("write");

ssize_t our_write(int file, const void* bytes, size_t size) {
  const Text text(static_cast<const char*>(bytes), size);
  if (&ruby_init && file == STDOUT_FILENO && text.starts_with("YJIT") &&
      is_rubys_line_of_ours(text))
    return static_cast<ssize_t>(size);
  return next_write.get()(file, bytes, size);
}

}  // namespace preload
