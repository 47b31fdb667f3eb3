// The shared library of threads.cc. Each empty asm keeps a call from becoming a jump.
#include <ctime>

extern "C" {

[[gnu::noinline]] void library_spin(long nanoseconds) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
  };
  for (const long end = now() + nanoseconds; now() < end;) {
    for (int i = 0; i < 200; ++i) asm volatile("");
  }
}

[[gnu::noinline]] void library_call(void (*callback)()) {
  callback();
  asm volatile("");
}
}
