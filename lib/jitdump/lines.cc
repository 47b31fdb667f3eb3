#include <algorithm>

#include "jitdump/quirks.h"
#include "jitdump/records.h"

namespace jitinject::jitdump {
namespace {

constexpr std::string_view kSameFileAsBefore = "\xff";
constexpr u64 kMaxPadding = 7;

// Reads a table's entries one by one.
class EntryReader {
 public:
  EntryReader(const Record& record, std::string_view function_name, Range code)
      : fields_(record.fields), function_name_(function_name), left_(record.line_count()) {
    // Erlang's tables start before the code, and several runtimes' end just after it.
    constexpr u64 kSlack = 256;
    near_code_ = {code.begin - std::min(code.begin, kSlack), saturating_add(code.end, kSlack)};
  }

  struct Entry {
    u64 address;
    i32 line;
    i32 discriminator;
    std::string_view file;
  };

  std::optional<Entry> next(bool names_may_hold_nuls) {
    if (left_ == 0 || at_ + kLineEntrySize >= fields_.bytes.size()) return std::nullopt;
    const Bytes rest = fields_.bytes.subspan(at_ + kLineEntrySize);
    const std::string_view file = names_may_hold_nuls ? garbled_name(rest) : plain_name(rest);
    if (file.size() == rest.size()) return std::nullopt;
    Entry entry{fields_.u64_at(at_), static_cast<i32>(fields_.u32_at(at_ + 8)),
                static_cast<i32>(fields_.u32_at(at_ + 12)), file};
    at_ += kLineEntrySize + file.size() + 1;
    --left_;
    if (names_may_hold_nuls) entry.file = mend_v8_file_name(file, function_name_, left_ == 0);
    return entry;
  }

  bool has_read_all() const { return left_ == 0 && fields_.bytes.size() - at_ <= kMaxPadding; }

 private:
  // Most entries repeat the name before. Giving the same view spares later steps a comparison.
  std::string_view plain_name(Bytes rest) {
    const size_t size = last_name_.size();
    if (size >= rest.size() || rest[size] != 0 || !as_text(rest).starts_with(last_name_))
      last_name_ = text_to_nul(rest);
    return last_name_;
  }

  // The name ends at the NUL that another entry follows, and the last name where the record does.
  std::string_view garbled_name(Bytes rest) const {
    const std::string_view text = as_text(rest);
    if (left_ == 1) return text.substr(0, text.size() - 1);
    const u64 start = fields_.bytes.size() - rest.size();
    for (size_t nul = text.find('\0'); nul < text.size(); nul = text.find('\0', nul + 1)) {
      if (nul + kLineEntrySize >= text.size()) break;
      if (near_code_.contains(fields_.u64_at(start + nul + 1))) return text.substr(0, nul);
    }
    return text;
  }

  Fields fields_;
  std::string_view function_name_;
  std::string_view last_name_;
  Range near_code_;
  u64 at_ = kDebugInfoSize;
  u64 left_;
};

// Returns whether the entries made sense.
bool read_rows(EntryReader reader, bool names_may_hold_nuls, Range code,
               std::vector<SourceLine>& rows) {
  rows.clear();
  std::string_view file;
  while (const std::optional<EntryReader::Entry> entry = reader.next(names_may_hold_nuls)) {
    if (entry->file.data() != file.data() && entry->file != kSameFileAsBefore) {
      if (!names_may_hold_nuls && is_garbled(entry->file)) return false;
      file = entry->file;
    }
    if (entry->address > code.end) continue;
    const u64 offset = entry->address - std::min(entry->address, code.begin);
    const u32 line = std::max(entry->line, 0);
    const u32 column = std::max(entry->discriminator, 0);
    rows.push_back({static_cast<u32>(offset), line, file, column});
  }
  return reader.has_read_all();
}

}  // namespace

void read_line_table(const Record& record, std::string_view function_name, Range code,
                     std::vector<SourceLine>& rows) {
  const EntryReader reader(record, function_name, code);
  if (!read_rows(reader, false, code, rows)) read_rows(reader, true, code, rows);

  if (!std::ranges::is_sorted(rows, {}, &SourceLine::offset)) {
    std::ranges::stable_sort(rows, {}, &SourceLine::offset);
  }
}

}  // namespace jitinject::jitdump
