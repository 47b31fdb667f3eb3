// DWARF expressions, as far as unwind data may use them (DWARF 5, sections 2.5 and 6.4.2).
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace jitinject::dwarf {

struct Operation {
  u8 code = 0;
  u64 operand = 0;
  u64 second_operand = 0;
  u64 offset = 0;  // in the encoded expression, for branches

  bool operator==(const Operation&) const = default;
};
using Expression = std::vector<Operation>;

// A frame's registers, by their DWARF numbers.
class Registers {
 public:
  static constexpr unsigned kCount = 33;

  std::optional<u64> get(u64 number) const {
    if (number >= kCount || !(known_ >> number & 1)) return std::nullopt;
    return values_[number];
  }
  void set(unsigned number, u64 value) {
    values_[number] = value;
    known_ |= u64{1} << number;
  }
  void forget(unsigned number) { known_ &= ~(u64{1} << number); }
  void forget_all() { known_ = 0; }

 private:
  std::array<u64, kCount> values_{};
  u64 known_ = 0;
};

// The only memory there is: a copy of the stack from `start` up.
struct UserStack {
  u64 start = 0;
  Bytes bytes;

  std::optional<u64> read(u64 address) const {
    const u64 offset = address - start;
    if (offset >= bytes.size() || bytes.size() - offset < sizeof(u64)) return std::nullopt;
    return load<u64>(&bytes[offset]);
  }
};

struct Evaluated {
  enum Kind : u8 { kAddress, kValue, kNeedsRegister, kNeedsMemory, kInvalid };
  Kind kind = kInvalid;
  u64 number = 0;

  bool ok() const { return kind <= kValue; }
};

// Always ends, whatever the expression.
Evaluated evaluate(const Expression& expression, const Registers& registers, const UserStack& stack,
                   u64 cfa);

}  // namespace jitinject::dwarf
