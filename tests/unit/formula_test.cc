#include "collect/formula.h"

#include "catch.h"

namespace jitinject::collect {

TEST_CASE("a formula has the value that arithmetic gives it, or a fault") {
  using Fault = Formula::Fault;
  const std::vector<std::tuple<std::string, u64, Fault>> rows{
      {"1", 1, Fault::kNone},
      {"0x1F + 0X1", 32, Fault::kNone},
      {"2 + 3 * 4", 14, Fault::kNone},
      {"(2 + 3) * 4", 20, Fault::kNone},
      {"20 - 5 - 3", 12, Fault::kNone},
      {"100 / 5 / 2", 10, Fault::kNone},
      {"-2 * -3", 6, Fault::kNone},
      {"5 + -7 / 2", 2, Fault::kNone},  // Division rounds towards zero.
      {"ten * ten - ten", 90, Fault::kNone},
      {"0xffffffffffffffff - 0xfffffffffffffff0", 15, Fault::kNone},
      {"0x7fffffffffffffff", INT64_MAX, Fault::kNone},
      {"0x7fffffffffffffff + 1", 0, Fault::kOverflow},
      {"0xffffffffffffffff * 0xffffffffffffffff", 0, Fault::kOverflow},
      {"1 - ten", 0, Fault::kNegative},
      {"1 / (ten - 10)", 0, Fault::kDivisionByZero},
  };
  for (const auto& [text, value, fault] : rows) {
    CAPTURE(text);
    const Formula formula(text);
    std::vector<perfdata::Integer> values(formula.names().size(), 10);
    const Formula::Result result = formula.evaluate(values);
    CHECK(result.value == value);
    CHECK(result.fault == fault);
  }
}

TEST_CASE("a text that is no formula is refused, with what was expected where") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"", "expected a number or a name at the end"},
      {"1 +", "expected a number or a name at the end"},
      {"* 2", "expected a number or a name at '*'"},
      {"a b", "expected an operator at 'b'"},
      {"1 % 2", "expected an operator at '%'"},
      {"(1", "expected ')' at the end"},
      {"1)", "expected an operator at ')'"},
      {"18446744073709551616", "expected an integer below 2^64 at '18446744073709551616'"},
  };
  for (const auto& [text, message] : rows) CHECK_THROWS_WITH(Formula(text), message);
}

}  // namespace jitinject::collect
