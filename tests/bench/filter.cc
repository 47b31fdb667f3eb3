// Times the vector filter of stack words against the plain loop.
#include <fmt/format.h>

#include <chrono>

#include "inject/word_filter.h"

namespace jitinject::inject {
namespace {

// The least, over several trials.
template <class Select>
double nanoseconds_per_call(const Select& select) {
  constexpr int kCalls = 20'000;
  std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
  for (int trial = 0; trial < 9; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCalls; ++call) select();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count() / kCalls;
}

void run() {
  constexpr u64 kCode = 0x7f00'0010'0000;
  const WordFilter filter({{0x100'0000, 0x120'0000}, Range::sized(kCode, 128 * kMiB)}, UINT64_MAX);
  // An 8 KB stack: heap pointers, with a return address in every 50 words.
  std::vector<u64> words(1024);
  for (u64 i = 0; i < words.size(); ++i)
    words[i] = (i % 50 ? 0x2a00'0000'0000 : kCode) + (i * 4099);
  std::vector<u32> hits(words.size());
  const double plain = nanoseconds_per_call(
      [&] { filter.select_plainly(array_bytes(words), sizeof(u64), hits.data()); });
  const double vector =
      nanoseconds_per_call([&] { filter.select(array_bytes(words), hits.data()); });
  fmt::print("an 8 KB stack: plain loop {:.0f} ns, vectors {:.0f} ns ({:.1f} times as fast)\n",
             plain, vector, plain / vector);
}

}  // namespace
}  // namespace jitinject::inject

int main() try { jitinject::inject::run(); } catch (const std::exception&) {
  return 1;
}
