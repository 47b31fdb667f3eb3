#pragma once

#include "analysis/views.h"
#include "command.h"
#include "io/outputs.h"
#include "messages.h"

namespace jitinject::cli {

// -o, --format and -n, for a command whose result is a table.
class TableFlags {
 public:
  enum class Format : u8 { kText, kMarkdown, kJson, kHtml };

  explicit TableFlags(bool offers_page = false) : offers_page_(offers_page) {}

  void add_to(Command& command);
  // Throws UsageError if the output's name does not tell its format.
  void accept();
  io::Output& add_output(io::Outputs& outputs) const { return outputs.add(path_, io::kTextOutput); }

  // The command writes that itself.
  bool wants_page() const { return format_ == Format::kHtml; }
  template <class Result>
  void write(const Result& result, const io::File& file) const {
    if (format_ == Format::kJson) return print(file, as_json(result, rows_.value_or(SIZE_MAX)));
    const analysis::Table table = as_table(result, rows_.value_or(kDefaultRows));
    print(file,
          format_ == Format::kMarkdown ? table.as_markdown() : table.as_text(columns_of(file)));
  }
  size_t listed_functions() const { return rows_.value_or(kDefaultListed); }
  void write(const analysis::Listings& listings, const io::File& file) const;
  // Whether whoever reads standard error has the table before them too.
  bool is_shown_as_text(const io::File& file) const;

 private:
  static constexpr size_t kDefaultRows = 20;
  static constexpr size_t kDefaultListed = 5;

  std::string format_names() const;

  bool offers_page_;
  std::string path_ = "-";
  std::optional<Format> format_;
  std::optional<size_t> rows_;
};

}  // namespace jitinject::cli
