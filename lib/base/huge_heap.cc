#include "base/huge_heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "base/bytes.h"
#include "base/exhaustion.h"

namespace jitinject {

// glibc has a tunable for this, but reads it only from the environment, before main(). So we grow
// the heap by some blocks, advise the kernel of their addresses, and free them untouched.
void put_heap_in_huge_pages() {
  thread_local bool was_asked = false;
  if (std::exchange(was_asked, true) || is_memory_limited()) return;
  static std::mutex mutex;  // The thresholds are those of all threads.
  const std::scoped_lock lock(mutex);
  constexpr int kMostHeaps = 8;  // Each wastes half of a huge page.
  static int heaps = 0;
  if (heaps++ >= kMostHeaps) return;

  // glibc takes blocks below the first threshold from the heap, and gives the heap's end back only
  // above the second.
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 64 * kMiB);
  constexpr size_t kSize = 30 * kMiB;
  const std::array blocks{std::malloc(kSize), std::malloc(kSize)};
  for (void* block : blocks) {
    const size_t lead = reinterpret_cast<uintptr_t>(block) % getpagesize();
    if (block) madvise(static_cast<u8*>(block) - lead, lead + kSize, MADV_HUGEPAGE);
    std::free(block);
  }
  mallopt(M_MMAP_THRESHOLD, 4 * kMiB);  // A larger vector would leave large holes as it grows.
}

}  // namespace jitinject
