#pragma once

#include <elf.h>

#include <compare>

#include "base/bytes.h"

namespace jitinject {

constexpr u16 kLoongArchMachine = 258;  // EM_LOONGARCH, which <elf.h> has only from glibc 2.36

// The machine that code was made for, which need not be the one we run on.
struct Target {
  u16 machine = EM_NONE;
  u8 word_size = 8;

  auto operator<=>(const Target&) const = default;
};

}  // namespace jitinject
