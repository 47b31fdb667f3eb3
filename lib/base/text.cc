#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace jitinject {

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(text);
  // fmt also escapes quotes and backslashes, which are harmless, so those pass around it.
  std::string out;
  while (!text.empty()) {
    const size_t size = std::min(text.find_first_of("\"\\"), text.size());
    const std::string quoted = fmt::format("{:?}", text.substr(0, size));
    out.append(quoted, 1, quoted.size() - 2).append(text.substr(size, 1));
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return out;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) ||
           std::string_view("%+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string out = "'";
  for (const char c : text) out += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return out + "'";
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(separators));
    if (!piece.empty()) pieces.push_back(piece);
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return pieces;
}

std::string lower_case(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return out;
}

std::string percent_decoded(std::string_view escaped) {
  std::string text;
  for (size_t at = 0; at < escaped.size(); ++at) {
    const bool has_digits = escaped[at] == '%' && at + 2 < escaped.size();
    const u8 byte = has_digits ? parse_number<u8>(escaped.substr(at + 1, 2), 16).value_or(0) : 0;
    text += byte ? static_cast<char>(byte) : escaped[at];
    at += byte ? 2 : 0;
  }
  return text;
}

std::optional<std::string> path_in_file_url(std::string_view url) {
  const auto take = [&](std::string_view prefix) {
    const bool is_there = lower_case(url.substr(0, prefix.size())) == prefix;
    if (is_there) url.remove_prefix(prefix.size());
    return is_there;
  };
  // RFC 8089 allows no host, an empty one, or this one.
  if (!take("file:")) return std::nullopt;
  if (take("//")) take("localhost");
  if (!url.starts_with('/')) return std::nullopt;
  return percent_decoded(url.substr(0, url.find_first_of("?#")));
}

std::string to_hex(Bytes bytes) {
  std::string out;
  for (const u8 byte : bytes) out += fmt::format("{:02x}", byte);
  return out;
}

std::string grouped(u64 number) {
  std::string digits = std::to_string(number);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string counted(u64 number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string seconds(u64 time) {
  constexpr u64 kSecond = 1'000'000'000;
  return fmt::format("{}.{:09}", time / kSecond, time % kSecond);
}

}  // namespace jitinject
