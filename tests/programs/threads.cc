// Spends its time in stacks that are known: in main, in a thread, and in a signal handler.
#include <csignal>
#include <thread>

extern "C" {
void library_spin(long nanoseconds);
void library_call(void (*callback)());

[[gnu::noinline]] void callback() {
  library_spin(100'000'000);
  asm volatile("");
}

[[gnu::noinline]] void in_thread() {
  library_call(callback);
  asm volatile("");
}

[[gnu::noinline]] void handler(int /*signal*/) {
  library_call(callback);
  asm volatile("");
}

[[gnu::noinline]] void interrupted() {
  std::raise(SIGUSR1);
  asm volatile("");
}
}

namespace {
[[gnu::always_inline]] inline void inlined() {
  library_call(callback);  // the inlined call
  asm volatile("nop");     // or the compiler would merge outer with in_thread
}

template <class T>
[[gnu::noinline]] void outer() {
  inlined();  // the outer call
}
}  // namespace

int main() {
  std::signal(SIGUSR1, handler);
  std::thread thread(in_thread);
  outer<int>();
  interrupted();
  thread.join();
}
