#pragma once

#include <mutex>

#include "base/fingerprint.h"
#include "dwarf/line_reader.h"
#include "elf/debug_sections.h"

namespace jitinject::guests {

// A guest's own DWARF, whose addresses count from the start of its code section. libdw reads it
// once it is in an ELF file, which is made when first needed. Any thread may use it.
class GuestDwarf {
 public:
  // The sections outlive this.
  explicit GuestDwarf(std::map<std::string_view, Bytes> sections) : stored_(std::move(sections)) {
    stored_.erase(".gnu_debugaltlink");  // libdw would open its path unchecked.
  }

  // Of its line table.
  Fingerprint fingerprint();
  // As LineReader has them. The views last as long as this does.
  std::optional<dwarf::FunctionLines> function_at(u64 address);
  std::optional<dwarf::FunctionLines> lines_in(Range code);

 private:
  // Null if libdw refuses the sections. The mutex is held.
  dwarf::LineReader* reader();

  std::map<std::string_view, Bytes> stored_;
  std::mutex mutex_;
  std::optional<Fingerprint> fingerprint_;
  std::optional<elf::DebugSections> sections_;
  std::optional<dwarf::LineReader> reader_;
};

}  // namespace jitinject::guests
