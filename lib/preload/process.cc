#include "preload/process.h"

#include <alloca.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

// Null unless the process has it. deno has it too, for node's addons.
extern "C" __attribute__((weak, visibility("default"))) void napi_module_register(void* module);
// node::Start(), which only node has.
extern "C" __attribute__((weak, visibility("default"))) int node_start(int, char**) asm(
    "_ZN4node5StartEiPPc");

namespace preload {

Text file_at(const void* code) {
  Dl_info about{};
  return dladdr(code, &about) && about.dli_fname ? about.dli_fname : "";
}

const char* library_path() {
  // The first call comes from a constructor, since dladdr() takes a lock.
  static const char* path = nullptr;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it views a whole C string.
  if (!path) path = file_at(static_cast<const void*>(&path)).data();
  return path;
}

Path own_folder() {
  static pid_t owner = 0;
  static uint64_t number = 0;
  const auto path = [] { return Path(run_folder(), getpid(), ".", number, "/"); };
  if (owner != getpid()) {
    owner = getpid();
    for (number = 0; mkdir(path().c_str(), 0755) != 0 && errno == EEXIST;) ++number;
  }
  return path();
}

bool is_claimed(Text name) { return access(Path(run_folder(), name).c_str(), F_OK) == 0; }

// A runtime's own options come first, so the start of a long command is enough.
constexpr size_t kMostArgumentBytes = size_t{64} << 10;

Arguments::Arguments() : bytes_(static_cast<char*>(malloc(kMostArgumentBytes))) {
  const int file = openat(AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  if (bytes_) size_ = std::max<ssize_t>(read(file, bytes_, kMostArgumentBytes), 0);
  close(file);
}

Arguments::~Arguments() { free(bytes_); }

Text value_in(char* const* environment, Text variable) {
  for (; environment && *environment; ++environment) {
    const char* entry = *environment;
    if (strncmp(entry, variable.data(), variable.size()) == 0 && entry[variable.size()] == '=')
      return entry + variable.size() + 1;
  }
  return {};
}

Remainder without(Text list, const Options& options) {
  const size_t start = list.find(options.words);
  if (start == Text::npos) return {list, {}};
  Remainder rest{before(list, start), after(list, start + options.words.size() + 1), true};
  if (!options.optional_words.empty() && rest.back.starts_with(options.optional_words))
    rest.back = after(rest.back, options.optional_words.size() + 1);
  if (rest.back.empty() && rest.front.ends_with(options.separator)) rest.front.remove_suffix(1);
  return rest;
}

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

bool hosts_v8() { return &napi_module_register != nullptr; }

bool is_node() { return &node_start != nullptr; }

}  // namespace preload
