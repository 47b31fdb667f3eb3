#include "runtimes/symbols.h"

#include "runtimes/symbol_text.h"

namespace jitinject::runtimes {
namespace {

// The first answer that `ask` gets from the rules that apply. Marked symbols are tried first,
// because a looser rule could take them too.
template <class Ask>
auto first_answer(const Runtime* runtime, const Ask& ask) -> decltype(ask(runtime->symbols)) {
  if (runtime) return ask(runtime->symbols);
  for (const bool are_marked : {true, false}) {
    for (const Runtime& each : all()) {
      if (each.symbols.are_marked != are_marked) continue;
      if (auto answer = ask(each.symbols)) return answer;
    }
  }
  return {};
}

std::optional<ParsedSymbol> parse_by_rule(Text symbol, Text first_file, const Runtime* runtime) {
  return first_answer(runtime, [&](const Symbols& rules) {
    return rules.parse ? rules.parse(symbol, first_file) : std::nullopt;
  });
}

bool fits_rule(Text symbol, const Runtime& runtime) {
  return demangle(symbol, &runtime) || parse_by_rule(symbol, {}, &runtime);
}

}  // namespace

const Runtime* writer_of(Text symbol, std::span<const Runtime* const> candidates) {
  // An interpreter writes no other symbols than its rule knows, so the rest are from something that
  // it has loaded.
  const auto compiles = [](const Runtime* each) { return !each || !each->only_interprets; };
  if (candidates.size() == 1 && compiles(candidates.front())) return candidates.front();
  for (const Runtime* candidate : candidates) {
    if (candidate && fits_rule(symbol, *candidate)) return candidate;
  }
  const auto first = std::ranges::find_if(candidates, compiles);
  return first == candidates.end() ? nullptr : *first;
}

std::optional<std::string> demangle(Text symbol, const Runtime* runtime) {
  return first_answer(runtime, [&](const Symbols& rules) {
    return rules.demangle ? rules.demangle(symbol) : std::nullopt;
  });
}

std::optional<Text> guest_name_in(Text symbol, const Runtime* runtime) {
  return first_answer(runtime, [&](const Symbols& rules) {
    return rules.guest_name ? rules.guest_name(symbol) : std::nullopt;
  });
}

const Runtime* linked_runtime_marked_in(Text symbol) {
  for (const Runtime& runtime : all()) {
    if (runtime.embedding != Runtime::kIsEmbedded) break;
    if (runtime.symbols.are_marked && parse_by_rule(symbol, {}, &runtime)) return &runtime;
  }
  return nullptr;
}

bool fits_rule_of_another(Text symbol, const Runtime& runtime) {
  return std::ranges::any_of(
      all(), [&](const Runtime& other) { return &other != &runtime && fits_rule(symbol, other); });
}

ParsedSymbol parse(Text symbol, Text first_file, const Runtime* runtime) {
  std::optional<ParsedSymbol> by_rule = parse_by_rule(symbol, first_file, runtime);
  const bool is_refused = !by_rule && runtime && runtime->symbols.parse;
  ParsedSymbol parsed = by_rule ? *std::move(by_rule) : named(symbol);
  if (find_interpreter(symbol, runtime)) {
    parsed.function.role = Role::kInterpreter;
  } else if (is_refused) {
    parsed.function.role = runtime->symbols.other_code;
  }
  return parsed;
}

std::string respell(Text symbol, const Function& function, const Runtime* runtime) {
  const auto by_rule = [&](const Symbols& rules) {
    return rules.respell ? rules.respell(symbol, function) : std::nullopt;
  };
  return first_answer(runtime, by_rule).value_or(function.name);
}

const Interpreter* find_interpreter(Text symbol, const Runtime* runtime) {
  return first_answer(runtime, [&](const Symbols& rules) {
    return !symbol.empty() && rules.interpreter.symbol == symbol ? &rules.interpreter : nullptr;
  });
}

Text without_builtin_mark(Text name) {
  for (const Runtime& runtime : all()) {
    for (const Text mark : split(runtime.symbols.builtin_marks, " ")) {
      if (name.starts_with(mark)) return name.substr(mark.size());
    }
  }
  return name;
}

bool may_hide_its_caller(Text symbol) {
  static const std::vector<Text> starts = [] {
    std::vector<Text> all_starts;
    for (const Runtime& runtime : all())
      std::ranges::copy(split(runtime.symbols.frameless, " "), std::back_inserter(all_starts));
    return all_starts;
  }();
  return std::ranges::any_of(starts, [&](Text start) { return symbol.starts_with(start); });
}

}  // namespace jitinject::runtimes
