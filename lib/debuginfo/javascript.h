// What the text of a script or of its source says about one function. A function's `start` is where
// V8 has it: at its parameters, or at the `async` of an arrow function.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace jitinject::debuginfo {

// The last part of a name such as "Cart.total" or "get size".
std::string_view last_part_of(std::string_view name);

// The words from which V8 took the name of the function at `start`, as views into the text:
// `f` in "function f(", `a` and `b` in "a.b = (", and for a constructor the name of its class.
std::vector<std::string_view> words_naming(std::string_view text, size_t start,
                                           std::string_view name);

// Whether V8 could have found a function of this name there.
bool could_be_function(std::string_view text, size_t start, std::string_view name);

// The offset after the function's last token. Nothing if that is not within `limit` bytes.
std::optional<size_t> end_of_function(std::string_view text, size_t start, size_t limit);

// Whether a position is within a word, where no token starts or ends.
bool is_within_word(std::string_view text, size_t offset);

// These two take an offset at or in the head of a function, where a source map may point.
bool is_at_function(std::string_view source, size_t offset);
// Empty unless it is declared as "function NAME" or "const NAME =".
std::string_view name_declared_at(std::string_view source, size_t offset);

}  // namespace jitinject::debuginfo
