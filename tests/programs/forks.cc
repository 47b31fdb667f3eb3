// A parent and a child that spend their time in known functions, and in the kernel.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ctime>

extern "C" {
[[gnu::noinline]] void our_spin() {
  for (int turn = 0; turn < 100'000; ++turn) asm volatile("");
}

[[gnu::noinline]] void our_faults() {
  constexpr size_t kSize = 1 << 18;
  auto* pages =
      static_cast<char*>(mmap(nullptr, kSize, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (size_t at = 0; at < kSize; at += 4096) pages[at] = 1;
  munmap(pages, kSize);
}

[[gnu::noinline]] void our_work() {
  for (timespec used{}; used.tv_sec == 0 && used.tv_nsec < 300'000'000;) {
    our_spin();
    our_faults();
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID,
            &used);  // perf cannot always unwind the vDSO.
  }
}

[[gnu::noinline]] void our_child() { our_work(); }

[[gnu::noinline]] void our_parent() {
  our_work();
  wait(nullptr);
}
}

int main() {
  if (fork() == 0) {
    our_child();
  } else {
    our_parent();
  }
}
