#include "guests/guest_dwarf.h"

#include "dwarf/discarded_lines.h"
#include "dwarf/open.h"

namespace jitinject::guests {

Fingerprint GuestDwarf::fingerprint() {
  const std::scoped_lock lock(mutex_);
  return fingerprint_ ? *fingerprint_
                      : fingerprint_.emplace(Fingerprint::of_bytes(stored_[".debug_line"]));
}

dwarf::LineReader* GuestDwarf::reader() {
  // The count of functions is at address 0, where older linkers leave discarded code.
  constexpr u64 kFirstCode = 1;
  if (!sections_) {
    sections_.emplace(Target{EM_NONE, 4}, stored_, dwarf::kLineSections);
    dwarf::move_discarded_sequences(sections_->bytes_of(".debug_line"), kFirstCode);
    if (std::shared_ptr<Dwarf> dwarf = dwarf::open_debug_sections(sections_->handle()))
      reader_.emplace(std::move(dwarf), kFirstCode);
  }
  return reader_ ? &*reader_ : nullptr;
}

std::optional<dwarf::FunctionLines> GuestDwarf::function_at(u64 address) {
  const std::scoped_lock lock(mutex_);
  return reader() ? reader()->function_at(address) : std::nullopt;
}

std::optional<dwarf::FunctionLines> GuestDwarf::lines_in(Range code) {
  const std::scoped_lock lock(mutex_);
  return reader() ? reader()->lines_in(code) : std::nullopt;
}

}  // namespace jitinject::guests
