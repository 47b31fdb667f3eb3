#pragma once

#include <memory>
#include <optional>

#include "dso/dso.h"
#include "dwarf/line_reader.h"
#include "elf/debug_sections.h"

namespace jitinject::dso {

// The source lines and inlined calls of one native file, from it or its debug file and dwz file.
// Hold the file's mutex to use it.
class DsoLines {
 public:
  // The file must have been found.
  explicit DsoLines(Dso& file);

  dwarf::Places places_at(u64 address);
  std::string_view first_file_in(Range code) { return reader_ ? reader_->first_file_in(code) : ""; }
  bool lacks_dwz_file() const { return empty_dwz_file_.has_value(); }

 private:
  void set_dwz_file(Dwarf* dwarf, Dso& file);

  const elf::Reader& owner_;
  elf::DebugSections sections_;
  std::optional<elf::DebugSections> dwz_sections_;
  std::optional<elf::Reader> empty_dwz_file_;
  std::shared_ptr<Dwarf> dwz_;
  std::optional<dwarf::LineReader> reader_;
  const char* damage_;  // that may concern any address
};

}  // namespace jitinject::dso
