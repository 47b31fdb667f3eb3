// Never run: the tests make up a sample at each of its instructions.
// Linkers treat what has external linkage differently, and `unused` must be theirs to discard.
// NOLINTBEGIN(misc-use-internal-linkage, readability-function-size)
volatile long sink;

namespace shapes {
[[gnu::always_inline]] inline void innermost(long n) {
  for (long i = 0; i < n; ++i) sink = sink + i;
}

template <class T>
struct Box {
  [[gnu::always_inline]] void fill(T n) {
    sink = 1;
    innermost(n);
    sink = 2;
  }
};
}  // namespace shapes

// It is large, so that its lines reach from address 0 over the others' if the linker discards it.
#define TEN(x) x x x x x x x x x x
void unused() { TEN(TEN(TEN(sink = sink + 3; asm volatile("nop");))) }
// NOLINTEND(misc-use-internal-linkage, readability-function-size)

namespace {
[[gnu::noinline]] void hidden(long n) {
  const auto twice = [](long m) {
    shapes::innermost(m);
    shapes::Box<long>().fill(m + 1);
  };
  twice(n);
}
}  // namespace

int main(int count, char** /*arguments*/) {
  shapes::Box<int>().fill(count);
  hidden(count);
}
