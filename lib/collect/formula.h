#pragma once

#include <span>

#include "perfdata/tracepoints.h"

namespace jitinject::collect {

// Arithmetic on integers and names, with + - * / and brackets. Division rounds towards zero.
class Formula {
 public:
  enum class Fault : u8 { kNone, kNegative, kOverflow, kDivisionByZero, kFieldMissing };
  static constexpr size_t kFaultCount = 5;

  struct Result {
    u64 value = 0;  // pprof's values are signed, so it is below 2^63
    Fault fault = Fault::kNone;
  };

  // Throws std::invalid_argument.
  explicit Formula(std::string text);

  const std::string& text() const { return text_; }
  const std::vector<std::string>& names() const { return names_; }
  // `values` has one for each of names(). It is also the scratch space.
  Result evaluate(std::vector<perfdata::Integer>& values) const;

 private:
  struct Step {
    enum Kind : u8 { kNumber, kName, kOperator };
    Kind kind;
    u64 value;
  };

  void add_operand(std::string_view word);

  std::string text_;
  std::vector<std::string> names_;
  std::vector<Step> steps_;  // Operators follow their operands.
};

}  // namespace jitinject::collect
