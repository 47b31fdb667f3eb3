#include "profile/excerpt.h"

#include <algorithm>

#include "base/text.h"
#include "profile/names.h"

namespace jitinject::profile {
namespace {

// No debug info says where a function ends, and some not where it starts. In any language its
// indentation does.
class Outline {
 public:
  explicit Outline(std::span<const std::string_view> lines) : lines_(lines) {}

  // The nearest line that has the name, and is indented less than those after it.
  u32 head_above(u32 first, std::string_view name) const {
    size_t least = SIZE_MAX;
    for (u32 line = first; line > 0 && first - line < kFarthest; --line) {
      const size_t indent = indent_of(line);
      const bool has_name = lines_[line - 1].find(name) != std::string_view::npos;
      if (indent <= least && has_name && (line != first || indent == 0)) return line;
      least = std::min(least, indent);
      if (indent == 0 && lines_[line - 1].starts_with('}') && line != first) break;
    }
    return first;
  }

  // The line that closes the head's block, or else the last that is indented more.
  u32 end_below(u32 head) const {
    u32 end = head;
    for (u32 line = head + 1; line <= lines_.size() && line - head < kFarthest; ++line) {
      const size_t indent = indent_of(line);
      if (indent == std::string_view::npos) continue;
      const std::string_view text = lines_[line - 1].substr(indent);
      const bool goes_on = indent > indent_of(head) || text.find_first_of("{)#") == 0;
      if (!goes_on)
        return text.starts_with('}') && indent == indent_of(head) && end > head ? line : end;
      end = line;
    }
    return end;
  }

 private:
  static constexpr u32 kFarthest = 1000;

  // npos for a blank line.
  size_t indent_of(u32 line) const { return lines_[line - 1].find_first_not_of(" \t"); }

  std::span<const std::string_view> lines_;
};

std::string shown_text(std::string_view line) {
  constexpr size_t kLongest = 200;
  constexpr size_t kTabWidth = 4;
  size_t size = std::min(line.size(), kLongest);
  while (size > 0 && size < line.size() && (line[size] & 0xc0) == 0x80) --size;
  std::string text;
  for (const char c : line.substr(0, size))
    text.append(c == '\t' ? kTabWidth - (text.size() % kTabWidth) : 1, c == '\t' ? ' ' : c);
  return printable(text) + (size < line.size() ? ".." : "");
}

}  // namespace

std::vector<ExcerptLine> excerpt_of(const Function& function, const std::string& path,
                                    const SourceFile& file, const std::set<u32>& sampled) {
  constexpr u32 kLongestWhole = 60;
  constexpr u32 kContext = 3;
  const bool is_declared = function.file == path && function.line != 0;
  std::set<u32> wanted(sampled.lower_bound(1), sampled.upper_bound(file.lines.size()));
  if (is_declared && function.line <= file.lines.size()) wanted.insert(function.line);
  if (wanted.empty()) return {};

  const Outline outline(file.lines);
  const std::string name = short_name(function);
  const u32 head =
      is_declared ? *wanted.begin()
                  : outline.head_above(*wanted.begin(), name.substr(name.find_last_of(".:") + 1));
  const u32 end = std::max(outline.end_below(head), *wanted.rbegin());
  wanted.insert(head);
  const u32 context = end - head < kLongestWhole ? kLongestWhole : kContext;
  std::vector<ExcerptLine> excerpt;
  u32 next = head;
  for (const u32 line : wanted) {
    for (next = std::max(next, line - std::min(line, context));
         next <= std::min(end, line + context); ++next)
      excerpt.push_back({next, shown_text(file.lines[next - 1])});
  }
  return excerpt;
}

}  // namespace jitinject::profile
