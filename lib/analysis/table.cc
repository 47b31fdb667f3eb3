#include "analysis/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace jitinject::analysis {
namespace {

constexpr size_t kGap = 2;
// Where no width is asked for, a longer cell sticks out. Otherwise one long name would pad all
// rows.
constexpr size_t kWidestPadding = 120;

// In a terminal's cells. fmt knows which characters take two, and shows it by how it pads.
size_t width_of(std::string_view text) {
  const size_t ample = (2 * text.size()) + 1;
  return ample - (fmt::formatted_size("{:{}}", text, ample) - text.size());
}

bool is_within_character(char byte) { return (byte & 0xc0) == 0x80; }

std::string_view front_of(std::string_view text, size_t width) {
  size_t size = std::min(text.size(), 4 * width);
  while (size > 0 && ((size < text.size() && is_within_character(text[size])) ||
                      width_of(text.substr(0, size)) > width))
    --size;
  return text.substr(0, size);
}

std::string_view back_of(std::string_view text, size_t width) {
  text.remove_prefix(text.size() - std::min(text.size(), 4 * width));
  while (!text.empty() && (is_within_character(text.front()) || width_of(text) > width))
    text.remove_prefix(1);
  return text;
}

std::string fitted(const std::string& text, Column::Kind kind, size_t width) {
  if (width_of(text) <= width) return text;
  size_t front = width - 2;
  if (kind == Column::kScopedName)
    kind = text.ends_with('>') || text.ends_with(')') ? Column::kName : Column::kPath;
  if (kind == Column::kName) front /= 3;
  if (kind == Column::kPath) front = 0;
  return fmt::format("{}..{}", front_of(text, front), back_of(text, width - 2 - front));
}

std::string wrapped(const std::string& text, size_t width) {
  if (width == 0) return text + '\n';
  std::string out;
  size_t used = 0;
  for (const std::string_view whole : split(text, " ")) {
    const std::string word = fitted(std::string(whole), Column::kName, width);
    const size_t size = width_of(word);
    if (used > 0) out += used + 1 + size > width ? '\n' : ' ';
    used = used > 0 && out.back() == ' ' ? used + 1 + size : size;
    out += word;
  }
  return out + '\n';
}

// Within a code span nothing is markup, a link or a mention.
std::string code_span(std::string_view text) {
  if (text.empty()) return {};
  size_t longest = 0;
  size_t run = 0;
  for (const char c : text) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  const std::string fence(longest + 1, '`');
  const std::string_view space = longest > 0 || text.starts_with(' ') ? " " : "";
  return fmt::format("{0}{1}{2}{1}{0}", fence, space, text);
}

template <class Spell>
std::string filled(const Sentence& sentence, const Spell& spell) {
  std::string out;
  std::string_view rest = sentence.form;
  for (const std::string& name : sentence.names) {
    const size_t at = rest.find("{}");
    out.append(rest.substr(0, at)).append(spell(name));
    rest.remove_prefix(at + 2);
  }
  return out.append(rest);
}

// The text of the items that fit, and the number of the others.
std::pair<std::string, size_t> as_many_as_fit(const auto& items, size_t room, const auto& text_of) {
  std::string all;
  size_t left_out = 0;
  for (const auto& item : items) {
    const std::string text = text_of(item);
    if (text.size() <= room - all.size()) {
      all += text;
    } else {
      ++left_out;
    }
  }
  return {all, left_out};
}

// 0 for a column that is left out.
std::vector<size_t> natural_widths(const Table& table) {
  std::vector<size_t> widths(table.columns.size());
  for (size_t i = 0; i < widths.size(); ++i) {
    for (const std::vector<std::string>& row : table.rows)
      widths[i] = std::max(widths[i], width_of(row[i]));
    if (widths[i] > 0) widths[i] = std::max(widths[i], table.columns[i].title.size());
  }
  return widths;
}

std::vector<size_t> widths_within(const Table& table, size_t limit) {
  constexpr size_t kReadable = 22;
  constexpr size_t kNarrowest = 8;
  std::vector<size_t> widths = natural_widths(table);
  const auto cut_to = [&](size_t i, size_t most) {
    if (table.columns[i].is_minor) most = std::max(most * 2 / 3, kNarrowest);
    return table.columns[i].kind == Column::kNumber ? widths[i] : std::min(widths[i], most);
  };
  const auto fits = [&](size_t most) {
    size_t sum = 0;
    for (size_t i = 0; i < widths.size(); ++i) sum += widths[i] ? cut_to(i, most) + kGap : 0;
    return sum <= limit + kGap;
  };

  const int highest = std::ranges::max(table.columns, {}, &Column::dispensability).dispensability;
  for (int rank = highest; rank > 0 && !fits(kReadable); --rank) {
    for (size_t i = 0; i < widths.size(); ++i) {
      if (table.columns[i].dispensability == rank) widths[i] = 0;
    }
  }
  size_t most = limit;
  while (most > kNarrowest && !fits(most)) --most;
  for (size_t i = 0; i < widths.size(); ++i) widths[i] = cut_to(i, most);
  return widths;
}

}  // namespace

std::string Sentence::as_text() const { return filled(*this, std::identity{}); }
std::string Sentence::as_markdown() const { return filled(*this, code_span); }

std::string Table::as_text(size_t width) const {
  if (width == 0) width = usual_width;
  const std::vector<size_t> widths = width ? widths_within(*this, width) : natural_widths(*this);
  const auto line_of = [&](const auto& cell_at) {
    std::string line;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string cell = fitted(cell_at(i), columns[i].kind, widths[i]);
      const size_t padded = width ? widths[i] : std::min(widths[i], kWidestPadding);
      const std::string padding(padded - std::min(padded, width_of(cell)), ' ');
      line += (columns[i].kind == Column::kNumber ? padding + cell : cell + padding) +
              std::string(kGap, ' ');
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  };

  std::string out;
  for (const Sentence& sentence : heading) out += wrapped(sentence.as_text(), width);
  if (!rows.empty()) out += '\n' + line_of([&](size_t i) { return columns[i].title; });
  for (const std::vector<std::string>& row : rows) out += line_of([&](size_t i) { return row[i]; });
  if (!footing.empty()) out += '\n';
  for (const Sentence& sentence : footing) out += wrapped(sentence.as_text(), width);
  return out;
}

std::string Table::as_markdown() const {
  const std::vector<size_t> widths = natural_widths(*this);
  const auto line_of = [&](const auto& cell_at) {
    std::string line = "|";
    for (size_t i = 0; i < columns.size(); ++i) {
      if (widths[i] == 0) continue;
      line += ' ';
      // A bar ends a cell even within a code span.
      for (const char c : std::string(cell_at(i))) line.append(c == '|' ? "\\" : "") += c;
      line += " |";
    }
    return line + '\n';
  };

  std::string out;
  for (const Sentence& sentence : heading) out += sentence.as_markdown() + "\n\n";
  if (!rows.empty()) {
    out += line_of([&](size_t i) { return columns[i].title; });
    out += line_of([&](size_t i) { return columns[i].kind == Column::kNumber ? "--:" : ":--"; });
  }
  // The sentences have the verdict, so they get their room first.
  constexpr size_t kRoomForTheNote = 200;
  const size_t room = most_markdown
                          ? most_markdown - std::min(most_markdown, out.size() + kRoomForTheNote)
                          : SIZE_MAX;
  const auto [sentences, sentences_left] =
      as_many_as_fit(footing, room / 2,
                     [](const Sentence& sentence) { return '\n' + sentence.as_markdown() + '\n'; });
  const auto [lines, rows_left] =
      as_many_as_fit(rows, room - sentences.size(), [&](const std::vector<std::string>& row) {
        return line_of([&](size_t i) {
          return columns[i].kind >= Column::kName ? code_span(row[i]) : row[i];
        });
      });
  out += lines + sentences;
  if (rows_left + sentences_left > 0)
    out += fmt::format("\nTo fit a comment, {} and {} are left out. `--format json` has all.\n",
                       counted(rows_left, "row"), counted(sentences_left, "sentence"));
  return out;
}

}  // namespace jitinject::analysis
