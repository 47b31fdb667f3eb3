#include "guests/guest_dwarf.h"

#include "base/parallel.h"
#include "dwarf/discarded_lines.h"
#include "dwarf/open.h"

namespace jitinject::guests {
namespace {

// The count of functions is at address 0, where older linkers leave discarded code.
constexpr u64 kFirstCode = 1;

}  // namespace

Fingerprint GuestDwarf::fingerprint() {
  const std::scoped_lock lock(mutex_);
  return fingerprint_ ? *fingerprint_
                      : fingerprint_.emplace(Fingerprint::of_bytes(stored_[".debug_line"]));
}

std::optional<elf::Reader> GuestDwarf::open_elf() {
  const std::scoped_lock lock(mutex_);
  if (!sections_) {
    sections_.emplace(Target{EM_NONE, 4}, stored_, dwarf::kLineSections);
    dwarf::move_discarded_sequences(sections_->bytes_of(".debug_line"), kFirstCode);
  }
  return sections_->open_again();
}

template <class Read>
std::optional<dwarf::FunctionLines> GuestDwarf::with_reader(const Read& read) {
  auto& [mutex, elf, lines] = readers_[worker_index() % readers_.size()];
  const std::scoped_lock lock(mutex);
  if (!elf) {
    elf = open_elf();
    if (std::shared_ptr<Dwarf> dwarf = elf ? dwarf::open_debug_sections(elf->handle()) : nullptr)
      lines.emplace(std::move(dwarf), kFirstCode);
  }
  return lines ? read(*lines) : std::nullopt;
}

std::optional<dwarf::FunctionLines> GuestDwarf::function_at(u64 address) {
  return with_reader([&](dwarf::LineReader& reader) { return reader.function_at(address); });
}

std::optional<dwarf::FunctionLines> GuestDwarf::lines_in(Range code) {
  return with_reader([&](dwarf::LineReader& reader) { return reader.lines_in(code); });
}

}  // namespace jitinject::guests
