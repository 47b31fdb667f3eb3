#include "debuginfo/urls.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "debuginfo/base64.h"

namespace jitinject::debuginfo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSpace = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
}

std::string from_base64(std::string_view digits) {
  std::string bytes;
  bytes.reserve((digits.size() / 4 * 3) + kPageSize);
  u32 bits = 0;
  unsigned count = 0;
  for (const char digit : digits) {
    if (base64_value(digit) == kNoDigit) break;
    bits = (bits << 6) | base64_value(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

// In lower case. Empty if the URL is relative. One letter is a drive of Windows.
std::string scheme_of(std::string_view url) {
  const auto is_in_scheme = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '+'; };
  const size_t end = std::ranges::find_if_not(url, is_in_scheme) - url.begin();
  return end > 1 && url.substr(end).starts_with(':') ? lower_case(url.substr(0, end)) : "";
}

// A build on Windows leaves backslashes.
fs::path as_path(std::string_view escaped) {
  std::string path = percent_decoded(escaped);
  std::ranges::replace(path, '\\', '/');
  return path;
}

}  // namespace

std::string_view closing_comment(std::string_view script, std::string_view key) {
  // A comment may follow code on its line, but no code may follow it.
  for (script = trimmed(script); !script.empty();) {
    const size_t start = script.rfind('\n') + 1;
    const std::string_view line = trimmed(script.substr(start));
    for (size_t at = line.find(key); at != std::string_view::npos; at = line.find(key, at + 1)) {
      const std::string_view before = trimmed(line.substr(0, at));
      std::string_view value = line.substr(at + key.size());
      if (before.ends_with("/*#") && value.ends_with("*/")) {
        value.remove_suffix(2);
      } else if (!before.ends_with("//#") && !before.ends_with("//@")) {
        continue;
      }
      // With a quote, it is more likely the end of a string.
      const auto is_quote = [](char c) { return c == '"' || c == '\'' || c == '`'; };
      if (value.starts_with('=') && std::ranges::none_of(value, is_quote))
        return trimmed(value.substr(1));
    }
    if (!line.starts_with("//") && !line.starts_with("/*")) break;
    script = trimmed(script.substr(0, start));
  }
  return {};
}

std::optional<std::string> data_in_url(std::string_view url) {
  if (scheme_of(url) != "data") return std::nullopt;
  const size_t comma = std::min(url.find(','), url.size() - 1);
  const std::string_view data = url.substr(comma + 1);
  return lower_case(url.substr(0, comma)).ends_with(";base64") ? from_base64(data)
                                                               : percent_decoded(data);
}

fs::path path_of_map(std::string_view url, const fs::path& folder) {
  if (const std::optional<std::string> path = path_in_file_url(url)) return *path;
  const fs::path path = as_path(url.substr(0, url.find_first_of("?#")));
  const bool is_on_server = !scheme_of(url).empty() || url.starts_with("//");
  return (folder / (is_on_server ? path.filename() : path)).lexically_normal();
}

std::string path_of_source(std::string_view root, std::string_view url, const fs::path& folder) {
  std::string whole(url);
  if (!root.empty() && scheme_of(url).empty())
    whole.insert(0, std::string(root) + (root.ends_with('/') ? "" : "/"));
  if (const std::optional<std::string> path = path_in_file_url(whole))
    return fs::path(*path).lexically_normal();
  const std::string scheme = scheme_of(whole);
  if (scheme.empty()) return (folder / as_path(whole)).lexically_normal();
  if (scheme.starts_with("http") || whole.compare(scheme.size(), 3, "://") != 0) return whole;
  const size_t path = std::min(whole.find('/', scheme.size() + 3), whole.size() - 1) + 1;
  return as_path(std::string_view(whole).substr(path)).lexically_normal();
}

}  // namespace jitinject::debuginfo
