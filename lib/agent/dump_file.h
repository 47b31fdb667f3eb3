#pragma once

#include <atomic>

#include "agent/growing.h"

namespace jitinject::agent {

// In nanoseconds, on the clock of `perf record -k mono`.
u64 now();

// The jitdump. Any thread may write to it, and none takes a lock: the kernel appends each write as
// a whole. Nothing is buffered, so a JVM that is killed has lost nothing.
class DumpFile {
 public:
  // Returns false, with errno set, if it cannot be made.
  bool create(const char* folder);
  u64 time_of_header() const { return time_of_header_; }
  bool is_on() const { return is_on_; }
  // The file is closed once the writes that are under way have ended.
  void turn_off();

  // Adds a LOAD after `records`, and writes them all.
  void write_load(Output& records, u64 time, std::string_view symbol, Bytes code);
  void write(const Output& records, Bytes rest = {});

 private:
  void release();

  int descriptor_ = -1;
  void* marker_ = nullptr;
  u64 time_of_header_ = 0;
  std::atomic<bool> is_on_ = false;
  std::atomic<u32> users_ = 0;  // each write that is under way, and one while it is on
  std::atomic<u64> loads_ = 0;
};

}  // namespace jitinject::agent
