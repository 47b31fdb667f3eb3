#include "base/big_array.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "base/exhaustion.h"

namespace jitinject {
namespace {

constexpr size_t kHugePage = 2 * kMiB;

// A huge page is faulted in and zeroed faster than half of its small pages.
bool wants_huge_pages(size_t size) { return size >= kHugePage / 2; }

void* map_huge_pages(size_t size) {
  auto* mapped = static_cast<u8*>(
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (mapped == MAP_FAILED) return nullptr;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  munmap(mapped, lead);
  munmap(mapped + lead + size, kHugePage - lead);
  madvise(mapped + lead, size, MADV_HUGEPAGE);
  return mapped + lead;
}

}  // namespace

ZeroedMemory allocate_zeroed(size_t size) {
  void* memory = wants_huge_pages(size) ? map_huge_pages(align_up(size, kHugePage))
                                        : std::calloc(std::max<size_t>(size, 1), 1);
  if (!memory) throw OutOfMemory();
  return {memory, ZeroedMemoryDeleter{size}};
}

void ZeroedMemoryDeleter::operator()(void* memory) const {
  if (wants_huge_pages(size)) {
    munmap(memory, align_up(size, kHugePage));
  } else {
    std::free(memory);
  }
}

}  // namespace jitinject
