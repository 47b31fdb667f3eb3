#include "collect/formula.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "base/text.h"

namespace jitinject::collect {
namespace {

using perfdata::Integer;

constexpr char kNegate = '~';

int precedence(char symbol) {
  if (symbol == '(') return 0;
  if (symbol == kNegate) return 3;
  return symbol == '+' || symbol == '-' ? 1 : 2;
}

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// A word, or else one character. Empty at the end.
std::string_view take_token(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  const size_t word = std::ranges::find_if_not(rest, is_word_character) - rest.begin();
  const std::string_view token = rest.substr(0, std::max<size_t>(word, 1));
  rest.remove_prefix(token.size());
  return token;
}

[[noreturn]] void refuse_token(std::string_view token, std::string_view expected) {
  throw std::invalid_argument(fmt::format(
      "expected {} {}", expected, token.empty() ? "at the end" : fmt::format("at '{}'", token)));
}

Formula::Fault apply(char symbol, Integer& left, Integer right) {
  bool overflows = false;
  if (symbol == '+') {
    overflows = __builtin_add_overflow(left, right, &left);
  } else if (symbol == '*' || (symbol == '/' && right == -1)) {
    overflows = __builtin_mul_overflow(left, right, &left);
  } else if (symbol == '/') {
    if (right == 0) return Formula::Fault::kDivisionByZero;
    left /= right;
  } else {
    overflows = __builtin_sub_overflow(left, right, &left);
  }
  return overflows ? Formula::Fault::kOverflow : Formula::Fault::kNone;
}

}  // namespace

void Formula::add_operand(std::string_view word) {
  if (word.empty() || !is_word_character(word.front())) refuse_token(word, "a number or a name");
  if (std::isdigit(static_cast<unsigned char>(word.front()))) {
    const bool is_hex = lower_case(word).starts_with("0x");
    const std::optional<u64> number = is_hex ? parse_hex(word) : parse_number<u64>(word);
    if (!number) refuse_token(word, "an integer below 2^64");
    steps_.push_back({Step::kNumber, *number});
    return;
  }
  steps_.push_back({Step::kName, names_.size()});
  names_.emplace_back(word);
}

// Dijkstra's shunting yard, which does not recurse however deep the brackets are.
Formula::Formula(std::string text) : text_(std::move(text)) {
  std::string waiting;
  const auto release = [&](int least) {
    for (; !waiting.empty() && precedence(waiting.back()) >= least; waiting.pop_back())
      steps_.push_back({Step::kOperator, static_cast<u64>(waiting.back())});
  };
  for (std::string_view rest = text_;;) {
    std::string_view token = take_token(rest);
    for (; token == "(" || token == "-"; token = take_token(rest)) {
      if (token == "-") steps_.push_back({Step::kNumber, 0});
      waiting += token == "-" ? kNegate : '(';
    }
    add_operand(token);
    for (token = take_token(rest); token == ")"; token = take_token(rest)) {
      release(1);
      if (waiting.empty()) refuse_token(token, "an operator");
      waiting.pop_back();
    }
    if (token.empty()) break;
    if (token.find_first_of("+-*/") != 0) refuse_token(token, "an operator");
    release(precedence(token.front()));
    waiting += token;
  }
  release(1);
  if (!waiting.empty()) refuse_token({}, "')'");
}

Formula::Result Formula::evaluate(std::vector<Integer>& values) const {
  for (const auto [kind, value] : steps_) {
    if (kind != Step::kOperator) {
      values.push_back(kind == Step::kName ? values[value] : Integer{value});
      continue;
    }
    const Integer right = values.back();
    values.pop_back();
    const Fault fault = apply(static_cast<char>(value), values.back(), right);
    if (fault != Fault::kNone) return {0, fault};
  }
  if (values.back() < 0) return {0, Fault::kNegative};
  if (values.back() > INT64_MAX) return {0, Fault::kOverflow};
  return {static_cast<u64>(values.back())};
}

}  // namespace jitinject::collect
