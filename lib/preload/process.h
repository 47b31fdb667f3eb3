// What the library knows of itself, and of the process that has loaded it.
#pragma once

#include <dlfcn.h>

#include "preload/protocol.h"
#include "preload/text.h"

// Makes a function of ours stand in for libc's.
#define INTERPOSES(name) asm(name) __attribute__((visibility("default")))

namespace preload {

// The function that the program would call without us. musl has no 64-bit twins, and needs none.
template <class Function>
class Next {
 public:
  constexpr explicit Next(const char* name, const char* otherwise = nullptr) noexcept
      : name_(name), otherwise_(otherwise) {}

  Function* get() {
    void* address = __atomic_load_n(&address_, __ATOMIC_RELAXED);
    if (!address) {
      address = dlsym(RTLD_NEXT, name_);
      if (!address && otherwise_) address = dlsym(RTLD_NEXT, otherwise_);
      __atomic_store_n(&address_, address, __ATOMIC_RELAXED);
    }
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* name_;
  const char* otherwise_;
  void* address_ = nullptr;
};

// Empty if no file has code at this address.
Text file_at(const void* code);
// As LD_PRELOAD has it.
const char* library_path();
// With a slash at its end.
inline Text run_folder() { return folder_in(library_path()); }
// Makes it too. Each process has one to itself, because pids repeat in time and between namespaces.
Path own_folder();

// Whether `record` has made this empty file in the run's folder.
bool is_claimed(Text name);

// The process's arguments, each ended by a NUL.
class Arguments {
 public:
  Arguments();
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments();

  Text text() const { return {bytes_, size_}; }

 private:
  char* bytes_;
  size_t size_ = 0;
};

// Empty if the variable is not set.
Text value_in(char* const* environment, Text variable);

// A list without some words of ours: what was before them, and what was after.
struct Remainder {
  Text front;
  Text back;
  bool had_them = false;
};
Remainder without(Text list, const Options& options);

// These two change our own environment. An empty value unsets the variable.
void set_joined(Text variable, Text front, Text back);
void withdraw(const Options& options);

// Whether this process is node or deno, or embeds one.
bool hosts_v8();
bool is_node();

}  // namespace preload
