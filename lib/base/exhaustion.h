// Running out of what the system allows a process. These are no Errors, so that nothing takes one
// for the fault of a single file, and carries on without that file's names.
#pragma once

#include <array>
#include <new>
#include <stdexcept>

namespace jitinject {

// Names the limit that was reached, which need not be one on memory. Make it before anything is
// freed. It allocates nothing.
class OutOfMemory : public std::bad_alloc {
 public:
  OutOfMemory();
  const char* what() const noexcept override { return text_.data(); }

 private:
  std::array<char, 128> text_{};
};

class OutOfDescriptors : public std::runtime_error {
 public:
  explicit OutOfDescriptors(int error_number);
};

// Throws one of the above if that is what this value of errno means.
void throw_if_exhausted(int error_number);

// Whether `ulimit -v` or `ulimit -d` is set.
bool is_memory_limited();

// How many threads leave enough address space for the work.
size_t affordable_threads();

// Takes all the descriptors that the hard limit allows, and makes `new` throw OutOfMemory.
void prepare_for_exhaustion();

}  // namespace jitinject
