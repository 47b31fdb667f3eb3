// What the runtimes' rules for symbols are written with. Each take_ function shortens its text only
// if it succeeds.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "base/text.h"
#include "runtimes/runtime.h"

namespace jitinject::runtimes {

using Text = std::string_view;
constexpr size_t kNowhere = Text::npos;
constexpr Text kDigits = "0123456789";
constexpr Text kHexDigits = "0123456789abcdef";

inline bool take_front(Text& text, Text front) {
  const bool is_there = text.starts_with(front);
  if (is_there) text.remove_prefix(front.size());
  return is_there;
}

inline bool take_any_front(Text& text, std::initializer_list<Text> fronts) {
  return std::ranges::any_of(fronts, [&](Text front) { return take_front(text, front); });
}

inline bool take_back(Text& text, Text back) {
  const bool is_there = text.ends_with(back);
  if (is_there) text.remove_suffix(back.size());
  return is_there;
}

// Takes the separator and a number off the end.
inline std::optional<u32> take_number(Text& text, char separator) {
  size_t start = text.size();
  while (start > 0 && text[start - 1] >= '0' && text[start - 1] <= '9') --start;
  if (start == 0 || text[start - 1] != separator) return std::nullopt;
  const std::optional<u32> number = parse_number<u32>(text.substr(start));
  if (number) text = text.substr(0, start - 1);
  return number;
}

// The 16 digits that end a name in Rust's older mangling, whether it has been demangled or not. The
// instances of a generic differ only in them. Empty for any other name.
inline Text rust_hash_in(Text name) {
  constexpr size_t kSize = 16;
  const bool is_mangled = name.starts_with("_ZN") && take_back(name, "E");
  if (name.size() < kSize) return {};
  const Text hash = name.substr(name.size() - kSize);
  name.remove_suffix(kSize);
  const bool is_one = name.ends_with(is_mangled ? "17h" : "::h");
  return is_one && hash.find_first_not_of(kHexDigits) == kNowhere ? hash : Text();
}

// A function of the program.
inline ParsedSymbol named(Text name, Tier tier = {}, Text file = {}, u32 line = 0) {
  return {{.name = std::string(name.empty() ? kAnonymous : name),
           .file = std::string(file),
           .line = line,
           .kind = CodeKind::kJit,
           .role = Role::kProgram},
          std::move(tier)};
}

// Code that the runtime generated for itself.
inline ParsedSymbol builtin(Text name) {
  ParsedSymbol symbol = named(name);
  symbol.function.role = Role::kRuntime;
  return symbol;
}

// Moves each `mark` that at least `least` of the `characters` follow, and those, from the
// function's name to its variant.
inline void move_to_variant(Function& function, Text mark, Text characters, size_t least) {
  const Text name = function.name;
  std::string kept;
  for (size_t at = 0; at < name.size();) {
    const size_t start = at + mark.size();
    const size_t end = name.substr(at).starts_with(mark)
                           ? std::min(name.find_first_not_of(characters, start), name.size())
                           : at;
    if (end < start + least) {
      kept += name[at++];
      continue;
    }
    function.variant += name.substr(at, end - at);
    at = end;
  }
  function.name = std::move(kept);
}

}  // namespace jitinject::runtimes
