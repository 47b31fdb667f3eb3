#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace jitinject {

// The text with control characters and invalid UTF-8 written as escapes, safe for a terminal.
std::string printable(std::string_view text);

// The text as one word of a POSIX shell command.
std::string shell_word(std::string_view text);

// The pieces between any of the separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// `part` is a view into `text`, and `other` takes its place.
inline std::string with_part(std::string_view text, std::string_view part, std::string_view other) {
  return std::string(text).replace(part.begin() - text.begin(), part.size(), other);
}

std::string lower_case(std::string_view text);
std::string to_hex(Bytes bytes);

// The text of a URL, with each %XX replaced by its byte.
std::string percent_decoded(std::string_view escaped);
// Nothing unless it is the URL of a local file, by which V8 names an ES module.
std::optional<std::string> path_in_file_url(std::string_view url);

// 1234567 as "1,234,567".
std::string grouped(u64 number);

// Nanoseconds as perf script prints them with --ns.
std::string seconds(u64 time);
// "1 sample", "2 samples".
std::string counted(u64 number, std::string_view noun);

// The whole text as a number, or nothing.
template <class T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
  T value{};
  const char* begin = std::to_address(text.begin());
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(begin, end, value, base);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

// A hexadecimal number, with or without "0x".
inline std::optional<u64> parse_hex(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  return parse_number<u64>(text, 16);
}

}  // namespace jitinject
