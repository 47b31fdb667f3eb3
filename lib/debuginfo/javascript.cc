#include "debuginfo/javascript.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "debuginfo/tokens.h"

namespace jitinject::debuginfo {
namespace {

using Text = std::string_view;

// No head of a function is longer, and that keeps each question quick in a file of one line.
constexpr size_t kLongestHead = 4 * kKiB;

constexpr size_t kLargestClass = 256 * kKiB;
constexpr Text kClass = "class";

Text text_before(Text text, size_t offset, size_t most = kLongestHead) {
  return text.substr(offset - std::min(offset, most), std::min(offset, most));
}

void drop_space(Text& text) { text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1); }

bool take_last(Text& text, char mark) {
  drop_space(text);
  const bool is_there = text.ends_with(mark);
  if (is_there) text.remove_suffix(1);
  return is_there;
}

Text take_last_word(Text& text) {
  drop_space(text);
  size_t start = text.size();
  while (start > 0 && is_word_character(text[start - 1])) --start;
  return std::exchange(text, text.substr(0, start)).substr(start);
}

bool is_word(Text token) { return !token.empty() && is_word_character(token.front()); }

// Takes `function`, `*` and `async` off the end. Returns the name that was between them and the
// parameters, if there was one.
Text take_head(Text& before) {
  Text rest = before;
  const Text word = take_last_word(rest);
  // A minifier may call a function `of`.
  Text further = rest;
  const bool is_keyword = word == "function" || word == "async" || leads_to_expression(word);
  if (!word.empty() && (!is_keyword || take_last_word(further) == "function")) {
    before = rest;
    return word;
  }
  for (const Text keyword : {"function", "async"}) {
    rest = before;
    if (keyword == "function") take_last(rest, '*');
    if (take_last_word(rest) == keyword) before = rest;
  }
  return {};
}

// `a` and `b` in "a.b =".
std::vector<Text> assigned_words(Text before) {
  std::vector<Text> words;
  for (char mark = '='; take_last(before, mark); mark = '.') {
    const Text word = take_last_word(before);
    if (word.empty()) break;
    words.insert(words.begin(), word);
  }
  return words;
}

// The name in the nearest "class NAME" or "NAME = class" before the offset. Empty if none has it.
Text class_before(Text text, size_t offset, Text name) {
  const Text before =
      text_before(text, std::min(offset + kClass.size(), text.size()), kLargestClass);
  for (size_t at = before.size(); at > 0 && (at = before.rfind(kClass, at - 1)) != Text::npos;) {
    const size_t keyword = before.data() - text.data() + at;
    Tokens tokens(text.substr(keyword, kLongestHead));
    if (is_within_word(text, keyword) || tokens.next() != kClass) continue;
    if (const Text own = tokens.next(); own == name) return own;
    const std::vector<Text> words = assigned_words(text_before(text, keyword));
    if (!words.empty() && words.back() == last_part_of(name)) return words.back();
  }
  return {};
}

// For "name = test ? function(", and the like. V8 looks past all that is between.
std::vector<Text> nearest_assignment(Text before, Text name) {
  for (size_t sign = before.rfind('='); sign != Text::npos; sign = before.rfind('=')) {
    const std::vector<Text> words = assigned_words(before.substr(0, sign + 1));
    const bool assigns = before.find_first_of("=>", sign + 1) != sign + 1;
    if (assigns && !words.empty() && words.back() == last_part_of(name)) return words;
    before = before.substr(0, sign);
  }
  return {};
}

bool could_start_member(Text text, size_t start) {
  Text before = text_before(text, start, kLargestClass);
  const bool starts_line = before.find_last_not_of(" \t") == before.rfind('\n');
  return (starts_line || take_last(before, '{') || take_last(before, ';') ||
          take_last(before, '}')) &&
         before.rfind(kClass) != Text::npos;
}

// Returns the token after the parameters.
Text skip_parameters(Tokens& tokens) {
  if (tokens.next() == "async" && Tokens(tokens).next() != "=>") tokens.next();
  tokens.close_brackets();
  return tokens.next();
}

// Returns the last token of an arrow function's expression, whose first has been read.
Text skip_expression(Tokens& tokens) {
  while (true) {
    const Text last = tokens.close_brackets();
    const Text next = tokens.next();
    const bool starts_statement =
        tokens.follows_line_end() && is_word(next) &&
        (is_word(last) || last.find_last_of(")]}\"'`") == last.size() - 1);
    if (next.empty() || starts_statement || Text(",;)]}").find(next) != Text::npos) return last;
  }
}

}  // namespace

Text last_part_of(Text name) { return name.substr(name.find_last_of(". ") + 1); }

bool is_within_word(Text text, size_t offset) {
  return offset > 0 && offset < text.size() && is_word_character(text[offset - 1]) &&
         is_word_character(text[offset]);
}

std::vector<Text> words_naming(Text text, size_t start, Text name) {
  Text before = text_before(text, start);
  const Text own = take_head(before);
  std::vector<Text> words = own.empty() ? assigned_words(before) : std::vector{own};
  if (name.empty() || (!words.empty() && words.back() == last_part_of(name))) return words;
  if (Text rest = before; take_last(rest, ':') && take_last_word(rest) == last_part_of(name))
    return {};  // A property keeps its name.
  if (const Text of_class = class_before(text, start, name); !of_class.empty()) return {of_class};
  return own.empty() ? nearest_assignment(before, name) : std::vector<Text>();
}

bool could_be_function(Text text, size_t start, Text name) {
  if (name.starts_with('<')) return true;  // such as <instance_members_initializer>
  if (start >= text.size() || is_within_word(text, start)) return false;
  Tokens tokens(text.substr(start, kLongestHead));
  const Text first = Tokens(tokens).next();
  const Text after = skip_parameters(tokens);
  const bool has_body = after == "{" || after == ":" || after.empty();
  const bool is_at_token = first.data() == &text[start];
  if (!is_at_token || (after != "=>" && (first != "(" || !has_body))) {
    // A class has a constructor, and a function for its fields, without their being written.
    return is_at_token && (first == kClass || could_start_member(text, start));
  }
  // The line before may end in a comment.
  Text before = text_before(text, start);
  before.remove_prefix(before.rfind('\n') + 1);
  Text word = take_head(before);
  if (const std::vector<Text> words = assigned_words(before); word.empty() && !words.empty())
    word = words.back();
  // V8 leaves `prototype` and `this` out of names, and reads escapes and numbers in them.
  return word.empty() || name.ends_with(word) || word == "constructor" || word == "prototype" ||
         std::isdigit(static_cast<unsigned char>(word[0])) || before.ends_with('\\') ||
         (name.empty() && !assigned_words(before).empty());
}

std::optional<size_t> end_of_function(Text text, size_t start, size_t limit) {
  const Text part = text.substr(start, limit);
  Tokens tokens(part);
  Text token = skip_parameters(tokens);
  if (token == ":") {  // node runs TypeScript with its types in place.
    while (!token.empty() && token != "{" && token != "=>") token = tokens.next();
  }
  if (token != "{" && token != "=>") return std::nullopt;
  const bool is_block = token == "{" || tokens.next() == "{";
  const Text last = is_block ? tokens.close_brackets() : skip_expression(tokens);
  const size_t end = last.data() + last.size() - text.data();
  return last.empty() || end == start + limit ? std::nullopt : std::optional(end);
}

bool is_at_function(Text source, size_t offset) {
  Text before = text_before(source, offset);
  Tokens tokens(source.substr(offset, kLongestHead));
  Text token = tokens.next();
  for (; is_word(token) || token == "*"; token = tokens.next()) {
    if (token == "class" || token == "function") return true;
  }
  if (token == "(") {
    tokens.close_brackets();
    token = tokens.next();
    return token == "{" || token == ":" || token == "=>";
  }
  return token == "=>" || token == "<" || (take_last(before, '(') && token == ":");
}

Text name_declared_at(Text source, size_t offset) {
  Tokens tokens(source.substr(offset, kLongestHead));
  Text token = tokens.next();
  while (token == "export" || token == "default" || token == "async") token = tokens.next();
  if (token == "function") {
    if (token = tokens.next(); token == "*") token = tokens.next();
    if (is_word(token)) return token;
  }

  Text before = text_before(source, offset);
  if (const Text own = take_head(before); !own.empty()) {
    take_last(before, '*');
    return take_last_word(before) == "function" ? own : Text();
  }
  if (!take_last(before, '=')) return {};
  // A type may stand between the name and the sign.
  Tokens statement(before.substr(before.find_last_of(";\n") + 1));
  token = statement.next();
  if (token == "export") token = statement.next();
  if (token != "const" && token != "let" && token != "var") return {};
  const Text name = statement.next();
  token = statement.next();
  return is_word(name) && (token.empty() || token == ":") ? name : Text();
}

}  // namespace jitinject::debuginfo
