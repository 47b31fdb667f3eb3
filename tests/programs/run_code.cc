// The least JIT: run_code ADDRESS CODE DUMP announces the dump, and calls the code at that address.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

int main(int count, char** arguments) {
  constexpr size_t kSize = 4096;
  if (count != 4) return 2;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* address = reinterpret_cast<void*>(std::strtoull(arguments[1], nullptr, 0));
  const int code = open(arguments[2], O_RDONLY);
  const int dump = open(arguments[3], O_RDONLY);
  if (code < 0 || dump < 0 ||
      mmap(nullptr, kSize, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED ||
      mmap(address, kSize, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != address ||
      read(code, address, kSize) <= 0 || mprotect(address, kSize, PROT_READ | PROT_EXEC) != 0) {
    return 1;
  }
  reinterpret_cast<void (*)()>(address)();
}
