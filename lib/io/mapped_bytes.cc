#include "io/mapped_bytes.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>

#include "base/error.h"

namespace jitinject::io {
namespace {

std::atomic<u64> lost_pages = 0;

u64 host_page_size() { return getpagesize(); }

// This serves the mappings of libelf too, which are writable.
void replace_lost_page(int signal_number, siginfo_t* info, void* /*context*/) {
  auto* address = static_cast<u8*>(info->si_addr);
  u8* page = address - (reinterpret_cast<uintptr_t>(address) % host_page_size());
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (info->si_code == BUS_ADRERR &&
      mmap(page, host_page_size(), PROT_READ | PROT_WRITE, kFlags, -1, 0) == page) {
    ++lost_pages;
    return;
  }
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

void guard_against_shrinking() {
  struct sigaction action{};
  action.sa_sigaction = replace_lost_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace

MappedBytes::MappedBytes(const File& file, Range range) {
  static std::once_flag guarded;
  std::call_once(guarded, guard_against_shrinking);
  if (range.empty()) return;

  lead_ = range.begin % host_page_size();
  const size_t size = lead_ + range.size();
  void* pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(),
                     static_cast<off_t>(range.begin - lead_));
  if (pages == MAP_FAILED) throw Error::from_errno(file.name(), "map into memory");
  pages_ = {static_cast<u8*>(pages), size};
}

MappedBytes::~MappedBytes() {
  if (!pages_.empty()) munmap(pages_.data(), pages_.size());
}

void MappedBytes::release(Range range) const {
  const u64 begin = align_down(lead_ + range.begin, host_page_size());
  const u64 end = std::min<u64>(saturating_add(lead_, range.end), pages_.size());
  if (begin < end) madvise(pages_.data() + begin, end - begin, MADV_DONTNEED);
}

u64 MappedBytes::pages_lost() { return lost_pages; }

}  // namespace jitinject::io
