// What wasmtime compiles a module or a component to: a relocatable ELF file without segments. It is
// the same in a .cwasm file, in wasmtime's cache, and in the memory of the process.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "elf/reader.h"

namespace jitinject::wasm {

// .text starts on the file's second page, whose size depends on the machine.
constexpr std::array<u64, 3> kTextOffsets{4 * kKiB, 16 * kKiB, 64 * kKiB};

// Any thread may use it.
class Cwasm {
 public:
  struct Function {
    Range code;  // within .text
    std::string_view symbol;
  };

  // Whether these may be the first bytes of one. An object file's may be too.
  static bool may_start_with(Bytes start);
  // Null if it is another kind of ELF file. `name` is what messages call it.
  static std::shared_ptr<const Cwasm> read(elf::Reader elf, std::string name);

  const std::string& name() const { return name_; }
  // wasmtime writes their symbols first, in the order of their code, so none is read before it is
  // asked for. One whose symbol is damaged has no code.
  size_t function_count() const { return symbols_.size() / sizeof(Elf64_Sym); }
  Function function(size_t number) const;
  // The number of the function that has just this code.
  std::optional<size_t> find(Range code) const;

  Bytes code_of(const Function& function) const {
    return text_.subspan(function.code.begin, function.code.size());
  }
  // Where .text is in the file.
  Range text_place() const { return text_place_; }
  // If so, the code that ran has addresses where this has zeros.
  bool has_relocations() const { return has_relocations_; }

  // Each is empty if it is absent.
  Bytes address_map() const { return address_map_; }
  Bytes dwarf() const { return dwarf_; }
  Bytes info() const { return info_; }

 private:
  Cwasm(elf::Reader elf, std::string name);

  elf::Reader elf_;
  std::string name_;
  Bytes text_;
  Range text_place_;
  Bytes address_map_;
  Bytes dwarf_;
  Bytes info_;
  Bytes symbols_;  // of the functions
  Bytes strings_;
  bool has_relocations_;
};

// For one that is read from afar: the parts of it that a Cwasm uses, by rising offset. They leave
// out the guest's data. Empty if it is none. `read` gives fewer bytes than asked if it fails.
std::vector<Range> parts_in_use(const std::function<Buffer(Range)>& read);

}  // namespace jitinject::wasm
