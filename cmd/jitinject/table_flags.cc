#include "table_flags.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.h"

namespace jitinject::cli {

std::string TableFlags::format_names() const {
  return offers_page_ ? "text, markdown, json or html" : "text, markdown or json";
}

void TableFlags::add_to(Command& command) {
  command.add_value("-o,--output", "FILE", "Write here, and not to standard output.", path_);
  command.add_value("--format", "NAME",
                    format_names() + ". The default is text, or follows the output's extension.",
                    [this](Text given) {
                      const std::string name = lower_case(given);
                      format_.reset();
                      if (name == "text") format_ = Format::kText;
                      if (name == "markdown" || name == "md") format_ = Format::kMarkdown;
                      if (name == "json") format_ = Format::kJson;
                      if (name == "html" && offers_page_) format_ = Format::kHtml;
                      if (!format_) throw UsageError("expected " + format_names());
                    });
  command.add_value(
      "-n,--rows", "N",
      fmt::format("Show this many rows; 0 is all. The default is {}, and all in JSON.",
                  kDefaultRows),
      [this](Text number) {
        rows_ = parse_count(number, 0, UINT32_MAX);
        if (rows_ == 0) rows_ = SIZE_MAX;
      });
}

void TableFlags::accept() {
  if (format_) return;
  const std::string path = lower_case(path_);
  if (path.ends_with(".md")) format_ = Format::kMarkdown;
  if (path.ends_with(".json")) format_ = Format::kJson;
  if (offers_page_ && (path.ends_with(".html") || path.ends_with(".htm"))) format_ = Format::kHtml;
  if (!format_ && (path.ends_with(".txt") || io::names_stream(path_))) format_ = Format::kText;
  if (!format_) {
    throw UsageError(
        fmt::format("cannot tell the format of '{}': end it in {}, or give --format", path_,
                    offers_page_ ? ".txt, .md, .json or .html" : ".txt, .md or .json"));
  }
}

void TableFlags::write(const analysis::Listings& listings, const io::File& file) const {
  if (format_ == Format::kJson) {
    print(file, as_json(listings));
  } else {
    print(file, format_ == Format::kMarkdown ? as_markdown(listings) : as_text(listings));
  }
}

bool TableFlags::is_shown_as_text(const io::File& file) const {
  return format_ == Format::kText && isatty(file.descriptor()) && is_interactive();
}

}  // namespace jitinject::cli
