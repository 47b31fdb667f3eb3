#include "jitdump/perf_map.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"

namespace jitinject::jitdump {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr size_t kPieceSize = 1 * kMiB;

bool is_blank(char c) { return c == ' ' || c == '\t'; }
// A NUL is a hole that a second writer left, or the end of what a crash let reach the disk.
bool ends_line(char c) { return c == '\n' || c == '\r' || c == '\0'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<u64> take_number(std::string_view& line) {
  const std::string_view field(line.begin(), std::ranges::find_if(line, is_blank));
  line = trimmed(line.substr(field.size()));
  return parse_hex(field);
}

struct Piece {
  std::string_view text;
  PerfMap map;
  u64 lines = 0;

  void add(std::string_view line) {
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    line = trimmed(line);
    if (line.empty()) return;
    const std::optional<u64> address = take_number(line);
    const std::optional<u64> size = take_number(line);
    if (!address || !size || *size > UINT64_MAX - *address || line.empty() ||
        line.size() > limits::kNameSize) {
      if (map.unreadable_lines++ == 0) map.first_unreadable_line = lines + 1;
      return;
    }
    if (*size > limits::kFunctionSize) ++map.oversized_entries;
    map.entries.push_back(
        {*address, static_cast<u32>(std::min(*size, limits::kFunctionSize)), line});
  }

  void parse() {
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line(rest.begin(), std::ranges::find_if(rest, ends_line));
      add(line);
      rest.remove_prefix(line.size());
      if (rest.starts_with('\n') || (rest.starts_with('\r') && !rest.starts_with("\r\n"))) ++lines;
      rest.remove_prefix(std::min<size_t>(rest.size(), 1));
    }
  }
};

}  // namespace

void require_readable_encoding(Bytes start, const std::string& name) {
  if (as_text(start).starts_with("\xff\xfe") || as_text(start).starts_with("\xfe\xff")) {
    throw Error(name, "saved as UTF-16; convert it to UTF-8");
  }
}

PerfMap parse_perf_map(Bytes text) {
  std::string_view rest = as_text(text);
  PerfMap map;
  map.last_line_is_open = !rest.empty() && !ends_line(rest.back());

  std::vector<Piece> pieces;
  while (!rest.empty()) {
    const size_t size = std::min(rest.find('\n', kPieceSize), rest.size() - 1) + 1;
    pieces.push_back({rest.substr(0, size), {}, 0});
    rest.remove_prefix(size);
  }
  parallel_for(pieces.size(), [&](size_t index) { pieces[index].parse(); });

  u64 lines_before = 0;
  for (const Piece& piece : pieces) {
    if (map.unreadable_lines == 0 && piece.map.unreadable_lines > 0) {
      map.first_unreadable_line = lines_before + piece.map.first_unreadable_line;
    }
    map.unreadable_lines += piece.map.unreadable_lines;
    map.oversized_entries += piece.map.oversized_entries;
    map.entries.insert(map.entries.end(), piece.map.entries.begin(), piece.map.entries.end());
    lines_before += piece.lines;
  }
  return map;
}

}  // namespace jitinject::jitdump
