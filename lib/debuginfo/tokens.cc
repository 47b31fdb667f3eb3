#include "debuginfo/tokens.h"

#include <algorithm>
#include <array>

namespace jitinject::debuginfo {

bool leads_to_expression(std::string_view word) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"await", "case", "default", "delete", "do", "else", "extends", "in", "instanceof", "new",
       "of", "return", "throw", "typeof", "void", "yield"});
  return std::ranges::binary_search(kWords, word);
}

void Tokens::skip_space_and_comments() {
  follows_line_end_ = false;
  while (!rest_.empty()) {
    size_t size = 1;
    if (rest_.starts_with("//")) {
      size = rest_.find('\n');
    } else if (rest_.starts_with("/*")) {
      size = std::min(rest_.find("*/", 2), rest_.size()) + 2;
    } else if (!std::isspace(static_cast<unsigned char>(rest_[0]))) {
      return;
    }
    follows_line_end_ |= rest_[0] == '\n';
    rest_.remove_prefix(std::min(size, rest_.size()));
  }
}

// Only a parser can be sure. A slash after a value is a division in all but contrived code.
bool Tokens::may_be_at_regular_expression() const {
  if (last_.empty()) return true;
  if (is_word_character(last_.back())) return leads_to_expression(last_);
  return std::string_view(")]\"'`").find(last_.back()) == std::string_view::npos;
}

// A string or a regular expression. Neither goes past its line, which limits the harm of a mistake.
size_t Tokens::size_of_quoted() const {
  const char quote = rest_[0];
  bool is_in_class = false;
  size_t at = 1;
  for (; at < rest_.size() && rest_[at] != '\n' && (rest_[at] != quote || is_in_class); ++at) {
    if (quote == '/' && (rest_[at] == '[' || rest_[at] == ']')) is_in_class = rest_[at] == '[';
    if (rest_[at] == '\\') ++at;
  }
  return at + 1;
}

size_t Tokens::size_of_template_piece() {
  size_t at = 1;
  for (; at < rest_.size() && rest_[at] != '`'; at += rest_[at] == '\\' ? 2 : 1) {
    if (!rest_.substr(at).starts_with("${")) continue;
    open_ += '`';
    return at + 2;
  }
  return at + 1;
}

size_t Tokens::size_of_next() {
  const char first = rest_[0];
  if (is_word_character(first))
    return std::ranges::find_if_not(rest_, is_word_character) - rest_.begin();
  if (first == '"' || first == '\'' || (first == '/' && may_be_at_regular_expression()))
    return size_of_quoted();
  if (first == '`') return size_of_template_piece();
  if (first == '(' || first == '[' || first == '{') open_ += first;
  if ((first == ')' || first == ']' || first == '}') && !open_.empty()) {
    const bool is_in_template = open_.back() == '`';
    open_.pop_back();
    if (is_in_template) return size_of_template_piece();
  }
  return rest_.starts_with("=>") ? 2 : 1;
}

std::string_view Tokens::next() {
  skip_space_and_comments();
  last_ = rest_.substr(0, rest_.empty() ? 0 : size_of_next());
  rest_.remove_prefix(last_.size());
  return last_;
}

std::string_view Tokens::close_brackets() {
  while (is_in_brackets() && !last_.empty()) next();
  return last_;
}

}  // namespace jitinject::debuginfo
