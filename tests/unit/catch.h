// Debian 12 has Catch2 2, and newer systems 3.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <random>

#include "base/bytes.h"

namespace jitinject {

// Seeded, and the same with every standard library.
class Dice {
 public:
  explicit Dice(u64 seed) : engine_(seed) {}
  u64 below(u64 limit) { return engine_() % limit; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace jitinject
