#pragma once

#include <deque>

#include "base/lazy.h"
#include "guests/guest_dwarf.h"
#include "guests/search.h"
#include "io/mapped_bytes.h"
#include "wasm/module.h"

namespace jitinject::guests {

// A core module, with its names and DWARF.
class Guest {
 public:
  Guest(wasm::Module module, const std::string& file);

  const wasm::Module& module() const { return module_; }
  const std::string& file() const { return file_; }
  // By the index that counts imports too. Empty if it has none. Any thread may ask.
  std::string_view name_of(u32 index) const;
  std::span<const std::string_view> names() const;

  // Null if it has none.
  GuestDwarf* dwarf() const { return dwarf_.get(); }
  // For a module whose DWARF is in another. It does nothing if that is of another build.
  void borrow_dwarf(const Guest& lender);

 private:
  wasm::Module module_;
  const std::string& file_;
  std::shared_ptr<GuestDwarf> dwarf_;
  mutable Lazy<std::vector<std::string_view>> names_;
};

// A module, a component or a .cwasm, which is read when first asked for. It may be compressed.
class WasmFile {
 public:
  WasmFile(Listed listed, const io::Trust& trust)
      : listed_(std::move(listed)), name_(listed_.path), trust_(trust) {}

  const Listed& listed() const { return listed_; }
  const std::string& name() const { return name_; }
  // Null or empty if it is of the other kind, or cannot be read.
  const wasm::Cwasm* cwasm();
  std::deque<Guest>& guests();
  // Why it could not be read, if that has been tried.
  const std::string& damage() const { return damage_; }
  bool is_known_module() const { return !guests_.empty(); }

 private:
  void open_once();
  void read(io::File file);

  Listed listed_;
  std::string name_;
  io::Trust trust_;
  bool is_open_ = false;
  std::string damage_;
  std::shared_ptr<const wasm::Cwasm> cwasm_;
  std::optional<io::MappedBytes> mapped_;
  std::deque<Guest> guests_;
};

}  // namespace jitinject::guests
