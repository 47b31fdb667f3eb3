#include "dso/dso_lines.h"

#include <elfutils/libdwelf.h>

#include <array>

#include "base/append.h"
#include "base/error.h"
#include "dwarf/discarded_lines.h"
#include "dwarf/open.h"
#include "elf/writer.h"

namespace jitinject::dso {
namespace {

// libdw takes it for debug information, in which it finds nothing.
std::optional<elf::Reader> make_empty_debug_file(Target target) {
  const std::array sections{
      elf::Section{".debug_line", SHT_PROGBITS, 0, Range::sized(elf::kFrontSize, 8)}};
  auto [file, back] = elf::make_headers(target, sections, {});
  file.resize(sections.front().place.end);
  append_bytes(file, back);
  return elf::Reader::from_bytes(std::move(file));
}

const elf::Reader& file_with_lines(Dso& file) {
  const elf::Reader& binary = *file.binary();
  const bool has_lines =
      binary.stored_section(".debug_line") || binary.stored_section(".zdebug_line");
  return has_lines || !file.debug_file() ? binary : *file.debug_file();
}

}  // namespace

DsoLines::DsoLines(Dso& file)
    : owner_(file_with_lines(file)),
      sections_(owner_, dwarf::kLineSections),
      damage_(sections_.damage()) {
  if (sections_.bytes_of(".debug_info").empty()) return;
  const u64 first_code = owner_.first_code_address();
  dwarf::move_discarded_sequences(sections_.bytes_of(".debug_line"), first_code);
  std::shared_ptr<Dwarf> dwarf = dwarf::open_debug_sections(sections_.handle());
  if (!dwarf) {
    damage_ = dwarf_errmsg(-1);
    return;
  }
  set_dwz_file(dwarf.get(), file);
  reader_.emplace(std::move(dwarf), first_code);
}

// Left to itself, libdw would open whatever path the link has, unchecked.
void DsoLines::set_dwz_file(Dwarf* dwarf, Dso& file) {
  const char* path = nullptr;
  const void* id = nullptr;
  const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id);
  if (id_size <= 0) return;
  const Bytes build_id(static_cast<const u8*>(id), id_size);
  if (const elf::Reader* elf = file.dwz_file(owner_, {path, {build_id.begin(), build_id.end()}})) {
    dwz_ = dwarf::open_debug_sections(dwz_sections_.emplace(*elf, dwarf::kLineSections).handle());
    if (dwz_sections_->damage()) damage_ = "its dwz file is damaged";
  }
  if (!dwz_) {
    empty_dwz_file_ = make_empty_debug_file(owner_.target());
    if (empty_dwz_file_) dwz_ = dwarf::open_debug_sections(empty_dwz_file_->handle());
  }
  invariant(dwz_ != nullptr, "libdw takes an empty debug file");
  dwarf_setalt(dwarf, dwz_.get());
}

dwarf::Places DsoLines::places_at(u64 address) {
  dwarf::Places places = reader_ ? reader_->places_at(address) : dwarf::Places();
  // Names that are in a missing dwz file look damaged, but have a finding of their own.
  if (lacks_dwz_file() && !places.chain.empty()) places.damage = nullptr;
  if (damage_) places.damage = damage_;
  return places;
}

}  // namespace jitinject::dso
