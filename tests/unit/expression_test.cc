#include "dwarf/expression.h"

#include <dwarf.h>

#include "catch.h"

namespace jitinject::dwarf {
namespace {

constexpr u64 kSp = 0x7000;
constexpr u64 kCfa = 0x7010;

// Register 7 is the stack pointer, and register 16 is `ip`.
Evaluated run(const Expression& expression, u64 ip = 0x1000) {
  static const std::vector<u64> words{0x1122'3344'5566'7788, 42};
  Registers registers;
  registers.set(7, kSp);
  registers.set(16, ip);
  return evaluate(expression, registers, {kSp, array_bytes(words)}, kCfa);
}

std::optional<i64> number_from(const Expression& expression) {
  const Evaluated result = run(expression);
  return result.ok() ? std::optional<i64>(result.number) : std::nullopt;
}

Operation constant(i64 value) { return {DW_OP_consts, static_cast<u64>(value)}; }

}  // namespace

TEST_CASE("operators take their operands in DWARF's order, and with its signs") {
  struct Case {
    u8 code;
    i64 left;
    i64 right;
    std::optional<i64> result;
  };
  const std::vector<Case> cases{
      {DW_OP_plus, 7, -2, 5},   {DW_OP_minus, 7, 2, 5},    {DW_OP_mul, -3, 4, -12},
      {DW_OP_div, -7, 2, -3},   {DW_OP_div, 7, 0, {}},     {DW_OP_div, INT64_MIN, -1, INT64_MIN},
      {DW_OP_mod, 7, 4, 3},     {DW_OP_mod, 7, 0, {}},     {DW_OP_and, 6, 3, 2},
      {DW_OP_or, 6, 3, 7},      {DW_OP_xor, 6, 3, 5},      {DW_OP_shl, 1, 4, 16},
      {DW_OP_shl, 1, 64, 0},    {DW_OP_shr, -1, 60, 15},   {DW_OP_shr, -1, 64, 0},
      {DW_OP_shra, -16, 2, -4}, {DW_OP_shra, -16, 99, -1}, {DW_OP_lt, -1, 1, 1},
      {DW_OP_le, 1, 1, 1},      {DW_OP_gt, -1, 1, 0},      {DW_OP_ge, -1, 1, 0},
      {DW_OP_eq, 1, 2, 0},      {DW_OP_ne, 1, 2, 1}};
  for (const Case& one : cases) {
    CAPTURE(int{one.code}, one.left, one.right);
    REQUIRE(number_from({constant(one.left), constant(one.right), {one.code}}) == one.result);
  }
  REQUIRE(number_from({constant(-5), {DW_OP_abs}}) == 5);
  REQUIRE(number_from({constant(5), {DW_OP_neg}}) == -5);
  REQUIRE(number_from({constant(5), {DW_OP_not}}) == -6);
}

TEST_CASE("stack operations are those of DWARF 5, section 2.5.1.3") {
  // From the top down, after the operation on a stack of 1, 2, 3.
  const auto stack_after = [](Operation operation) {
    Expression expression{{DW_OP_lit1}, {DW_OP_lit2}, {DW_OP_lit3}, operation};
    std::vector<i64> entries;
    for (; const std::optional<i64> top = number_from(expression);
         expression.push_back({DW_OP_drop}))
      entries.push_back(*top);
    return entries;
  };
  using Entries = std::vector<i64>;
  REQUIRE(stack_after({DW_OP_dup}) == Entries{3, 3, 2, 1});
  REQUIRE(stack_after({DW_OP_over}) == Entries{2, 3, 2, 1});
  REQUIRE(stack_after({DW_OP_pick, 2}) == Entries{1, 3, 2, 1});
  REQUIRE(stack_after({DW_OP_swap}) == Entries{2, 3, 1});
  REQUIRE(stack_after({DW_OP_rot}) == Entries{2, 1, 3});
  REQUIRE(stack_after({DW_OP_pick, 3}).empty());
}

TEST_CASE("the CFA of an x86-64 PLT entry moves once it has pushed") {
  // As GNU ld writes it: rsp + 8 + ((rip & 15) >= 11) * 8
  const Expression cfa{{DW_OP_breg7, 8}, {DW_OP_breg16, 0}, {DW_OP_lit15},
                       {DW_OP_and},      {DW_OP_lit11},     {DW_OP_ge},
                       {DW_OP_lit3},     {DW_OP_shl},       {DW_OP_plus}};
  REQUIRE(run(cfa, 0x1026).number == kSp + 8);
  REQUIRE(run(cfa, 0x102b).number == kSp + 16);
}

TEST_CASE("an expression gives an address or a value, or says what it lacks") {
  REQUIRE(run({{DW_OP_call_frame_cfa}}).kind == Evaluated::kAddress);
  REQUIRE(run({{DW_OP_call_frame_cfa}, {DW_OP_stack_value}}).kind == Evaluated::kValue);
  REQUIRE(run({{DW_OP_regx, 7}}).kind == Evaluated::kValue);
  REQUIRE(number_from({{DW_OP_call_frame_cfa}, {DW_OP_plus_uconst, -u64{8}}, {DW_OP_deref}}) == 42);
  REQUIRE(number_from({{DW_OP_bregx, 7, 0}, {DW_OP_deref_size, 2}}) == 0x7788);

  REQUIRE(run({{DW_OP_breg3}}).kind == Evaluated::kNeedsRegister);
  REQUIRE(run({{DW_OP_bregx, 1000}}).kind == Evaluated::kNeedsRegister);
  REQUIRE(run({{DW_OP_breg7, 9}, {DW_OP_deref}}).kind == Evaluated::kNeedsMemory);
  REQUIRE(run({{DW_OP_breg7, -u64{8}}, {DW_OP_deref}}).kind == Evaluated::kNeedsMemory);
  REQUIRE(run({}).kind == Evaluated::kInvalid);
  REQUIRE(run({{DW_OP_lit1}, {DW_OP_plus}}).kind == Evaluated::kInvalid);
  REQUIRE(run(Expression(100, {DW_OP_lit1})).kind == Evaluated::kInvalid);
}

TEST_CASE("branches go by byte offsets, and a loop ends") {
  const auto choose = [](u8 condition) {
    return number_from({{DW_OP_lit5, 0, 0, 0},
                        {condition, 0, 0, 1},
                        {DW_OP_bra, 1, 0, 2},
                        {DW_OP_neg, 0, 0, 5},
                        {DW_OP_nop, 0, 0, 6}});
  };
  REQUIRE(choose(DW_OP_lit1) == 5);
  REQUIRE(choose(DW_OP_lit0) == -5);
  REQUIRE(run({{DW_OP_lit1, 0, 0, 0}, {DW_OP_skip, -u64{3}, 0, 1}}).kind == Evaluated::kInvalid);
}

}  // namespace jitinject::dwarf
