#pragma once

#include <cstdint>

#include "analysis/amounts.h"

namespace jitinject::analysis {

// On a slower machine, functions do not all slow by quite the same factor.
constexpr double kPeerTolerance = 0.05;

// Functions whose time changed by about the same factor, which is then the machine's.
struct Peers {
  Amounts sum;
  std::vector<bool> members;
};

// `without` is a function that takes no part.
Peers find_peers(std::span<const Amounts> functions, size_t without = SIZE_MAX);

}  // namespace jitinject::analysis
