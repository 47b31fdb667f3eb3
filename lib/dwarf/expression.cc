#include "dwarf/expression.h"

#include <dwarf.h>

#include <algorithm>

namespace jitinject::dwarf {
namespace {

std::optional<u64> combine(u8 code, u64 left, u64 right) {
  const auto signed_left = static_cast<i64>(left);
  const auto signed_right = static_cast<i64>(right);
  // clang-format off
  switch (code) {
    case DW_OP_plus:  return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul:   return left * right;
    case DW_OP_and:   return left & right;
    case DW_OP_or:    return left | right;
    case DW_OP_xor:   return left ^ right;
    case DW_OP_shl:   return right < 64 ? left << right : 0;
    case DW_OP_shr:   return right < 64 ? left >> right : 0;
    case DW_OP_shra:  return signed_left >> std::min<u64>(right, 63);
    case DW_OP_eq:    return left == right;
    case DW_OP_ne:    return left != right;
    case DW_OP_lt:    return signed_left < signed_right;
    case DW_OP_le:    return signed_left <= signed_right;
    case DW_OP_gt:    return signed_left > signed_right;
    case DW_OP_ge:    return signed_left >= signed_right;
    case DW_OP_mod:   return right ? std::optional(left % right) : std::nullopt;
    case DW_OP_div:
      if (right == 0) return std::nullopt;
      return signed_right == -1 ? -left : signed_left / signed_right;
    default:          return std::nullopt;
  }
  // clang-format on
}

class Evaluator {
 public:
  Evaluator(const Expression& expression, const Registers& registers, const UserStack& memory,
            u64 cfa)
      : expression_(expression), registers_(registers), memory_(memory), cfa_(cfa) {}

  Evaluated run() {
    constexpr size_t kMostSteps = 256;  // Branches can loop.
    for (size_t steps = 0; next_ < expression_.size() && result_.ok(); ++steps) {
      if (steps == kMostSteps) return {};
      perform(expression_[next_++]);
    }
    result_.number = pop();
    return result_;
  }

 private:
  void fail(Evaluated::Kind why) {
    if (result_.ok()) result_.kind = why;
  }

  void push(std::optional<u64> value, Evaluated::Kind if_absent = Evaluated::kInvalid) {
    if (value && depth_ < stack_.size()) {
      stack_[depth_++] = *value;
    } else {
      fail(value ? Evaluated::kInvalid : if_absent);
    }
  }

  std::optional<u64> peek(u64 index) const {
    return index < depth_ ? std::optional(stack_[depth_ - 1 - index]) : std::nullopt;
  }

  u64 pop() {
    if (depth_ > 0) return stack_[--depth_];
    fail(Evaluated::kInvalid);
    return 0;
  }

  void push_register(u64 number, u64 offset) {
    const std::optional<u64> value = registers_.get(number);
    push(value ? std::optional(*value + offset) : std::nullopt, Evaluated::kNeedsRegister);
  }

  void push_memory(u64 size) {
    std::optional<u64> value = memory_.read(pop());
    if (value && size < sizeof(u64)) *value &= (u64{1} << (8 * size)) - 1;
    push(value, Evaluated::kNeedsMemory);
  }

  // Moves the top entry below the next `count` - 1.
  void rotate(size_t count) {
    if (depth_ < count) {
      fail(Evaluated::kInvalid);
      return;
    }
    u64* end = stack_.data() + depth_;
    std::rotate(end - count, end - 1, end);
  }

  void branch(const Operation& operation) {
    constexpr u64 kBranchSize = 3;
    const u64 target = operation.offset + kBranchSize + static_cast<int16_t>(operation.operand);
    next_ = std::ranges::find(expression_, target, &Operation::offset) - expression_.begin();
    // libdw's own last operation applies to a branch to the end, too.
    if (expression_.back().code == DW_OP_stack_value) result_.kind = Evaluated::kValue;
  }

  void perform(const Operation& operation) {
    const u8 code = operation.code;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
      push(code - DW_OP_lit0);
    } else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
      push(operation.operand);
    } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
      push_register(code - DW_OP_breg0, operation.operand);
    } else if (code == DW_OP_regx || (code >= DW_OP_reg0 && code <= DW_OP_reg31)) {
      result_.kind = Evaluated::kValue;
      push_register(code == DW_OP_regx ? operation.operand : code - DW_OP_reg0, 0);
    } else {
      perform_other(operation);
    }
  }

  void perform_other(const Operation& operation) {
    const u64 operand = operation.operand;
    // clang-format off
    switch (operation.code) {
      case DW_OP_nop:            break;
      case DW_OP_call_frame_cfa: push(cfa_); break;
      case DW_OP_stack_value:    result_.kind = Evaluated::kValue; break;
      case DW_OP_bregx:          push_register(operand, operation.second_operand); break;
      case DW_OP_deref:          push_memory(sizeof(u64)); break;
      case DW_OP_deref_size:     push_memory(operand); break;
      case DW_OP_plus_uconst:    push(pop() + operand); break;
      case DW_OP_neg:            push(-pop()); break;
      case DW_OP_not:            push(~pop()); break;
      case DW_OP_abs:            { const u64 top = pop(); push(top >> 63 ? -top : top); break; }
      case DW_OP_dup:            push(peek(0)); break;
      case DW_OP_over:           push(peek(1)); break;
      case DW_OP_pick:           push(peek(operand)); break;
      case DW_OP_drop:           pop(); break;
      case DW_OP_swap:           rotate(2); break;
      case DW_OP_rot:            rotate(3); break;
      case DW_OP_skip:           branch(operation); break;
      case DW_OP_bra:            if (pop() != 0) branch(operation); break;
      default:                   { const u64 top = pop(); push(combine(operation.code, pop(), top)); }
    }
    // clang-format on
  }

  const Expression& expression_;
  const Registers& registers_;
  const UserStack& memory_;
  u64 cfa_;
  std::array<u64, 32> stack_{};
  size_t depth_ = 0;
  size_t next_ = 0;
  Evaluated result_{Evaluated::kAddress};
};

}  // namespace

Evaluated evaluate(const Expression& expression, const Registers& registers, const UserStack& stack,
                   u64 cfa) {
  return Evaluator(expression, registers, stack, cfa).run();
}

}  // namespace jitinject::dwarf
