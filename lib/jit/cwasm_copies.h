// wasmtime keeps what it has compiled in anonymous memory. `record` copies that into a folder
// beside the raw recording.
#pragma once

#include <optional>
#include <string>

#include "base/range.h"

namespace jitinject::jit {

// Its number is the version of what it holds. That may include the copies of earlier runs.
constexpr std::string_view kCopiesFolder = "cwasm-1";

// A copy's name says where and when it was seen in a process. It was there at each look in that
// time, and those were less than kLongestGap apart.
struct Sighting {
  static constexpr u64 kLongestGap = 1'000'000'000;  // nanoseconds

  u32 pid = 0;
  u64 address = 0;  // of its .text
  u64 first = 0;
  u64 last = 0;

  std::string file_name() const;
  static std::optional<Sighting> in_file_name(std::string_view name);
};

}  // namespace jitinject::jit
