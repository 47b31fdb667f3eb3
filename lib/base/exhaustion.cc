#include "base/exhaustion.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"

namespace jitinject {
namespace {

// Calls visit(text) for each piece of a file under /proc. Streams would allocate.
template <class Visit>
void read_proc_file(const char* path, const Visit& visit) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  std::array<char, kPageSize> piece{};
  for (ssize_t size = 0; (size = read(descriptor, piece.data(), piece.size())) > 0;)
    visit(std::string_view(piece.data(), size));
  close(descriptor);
}

std::optional<u64> reached_mapping_limit() {
  std::optional<u64> limit;
  read_proc_file("/proc/sys/vm/max_map_count", [&](std::string_view text) {
    limit = parse_number<u64>(text.substr(0, text.find('\n')));
  });
  u64 mappings = 0;
  read_proc_file("/proc/self/maps",
                 [&](std::string_view text) { mappings += std::ranges::count(text, '\n'); });
  // Other threads may have unmapped a few since the failure.
  return limit && mappings >= *limit - (*limit / 50) ? limit : std::nullopt;
}

rlimit limit_on(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit;
}

}  // namespace

OutOfMemory::OutOfMemory() {
  const size_t room = text_.size() - 1;
  if (const std::optional<u64> limit = reached_mapping_limit()) {
    fmt::format_to_n(text_.data(), room,
                     "too many memory mappings: the limit is {} (sysctl vm.max_map_count)", *limit);
  } else if (const rlim_t size = limit_on(RLIMIT_AS).rlim_cur; size != RLIM_INFINITY) {
    fmt::format_to_n(text_.data(), room, "out of address space: the limit is {} KiB (ulimit -v)",
                     size / kKiB);
  } else {
    fmt::format_to_n(text_.data(), room, "out of memory");
  }
}

OutOfDescriptors::OutOfDescriptors(int error_number)
    : std::runtime_error(error_number == ENFILE
                             ? "too many open files in the system (sysctl fs.file-max)"
                             : fmt::format("too many open files: the limit is {} (ulimit -n)",
                                           limit_on(RLIMIT_NOFILE).rlim_cur)) {}

void throw_if_exhausted(int error_number) {
  if (error_number == EMFILE || error_number == ENFILE) throw OutOfDescriptors(error_number);
  if (error_number == ENOMEM) throw OutOfMemory();
}

bool is_memory_limited() {
  return limit_on(RLIMIT_AS).rlim_cur != RLIM_INFINITY ||
         limit_on(RLIMIT_DATA).rlim_cur != RLIM_INFINITY;
}

size_t affordable_threads() {
  // glibc sets aside 72 MiB for each: its stack, and a heap of its own.
  return std::max<size_t>(limit_on(RLIMIT_AS).rlim_cur / (128 * kMiB), 1);
}

void prepare_for_exhaustion() {
  rlimit descriptors = limit_on(RLIMIT_NOFILE);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  std::set_new_handler([] { throw OutOfMemory(); });
}

}  // namespace jitinject
