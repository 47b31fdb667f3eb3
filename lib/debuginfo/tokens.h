#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace jitinject::debuginfo {

// Those of names, keywords and numbers.
inline bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) || c == '_' || c == '$' || c == '#' || byte >= 0x80;
}

// Whether an expression may follow this word directly.
bool leads_to_expression(std::string_view word);

// Cuts JavaScript into tokens, well enough to match its brackets. A token is a word, a string, a
// piece of a template, a regular expression, "=>", or one other character.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {}

  // A view into the text, which is empty at its end.
  std::string_view next();
  // Reads on until no bracket is open. Returns the last token.
  std::string_view close_brackets();

  bool is_in_brackets() const { return !open_.empty(); }
  bool follows_line_end() const { return follows_line_end_; }

 private:
  void skip_space_and_comments();
  size_t size_of_next();
  size_t size_of_quoted() const;
  size_t size_of_template_piece();
  bool may_be_at_regular_expression() const;

  std::string_view rest_;
  std::string_view last_;
  std::string open_;  // a character for each bracket; that of ${ is `
  bool follows_line_end_ = false;
};

}  // namespace jitinject::debuginfo
