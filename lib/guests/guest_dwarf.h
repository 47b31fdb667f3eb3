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
  // libdw serves one thread at a time. Each reader keeps the units that it has read, so many
  // workers share a few. A worker always gets the same, and so one Declaration for one function.
  struct Reader {
    std::mutex mutex;
    std::optional<elf::Reader> elf;
    std::optional<dwarf::LineReader> lines;  // nothing if libdw refuses the sections
  };

  template <class Read>
  std::optional<dwarf::FunctionLines> with_reader(const Read& read);
  std::optional<elf::Reader> open_elf();

  std::map<std::string_view, Bytes> stored_;
  std::mutex mutex_;  // for the next two
  std::optional<Fingerprint> fingerprint_;
  std::optional<elf::DebugSections> sections_;
  std::array<Reader, 4> readers_;
};

}  // namespace jitinject::guests
