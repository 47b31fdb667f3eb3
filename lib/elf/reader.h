#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"

struct Elf;

namespace jitinject::elf {

struct Symbol {
  std::string_view name;
  u64 address = 0;
};

// An ELF file, read through libelf. One thread at a time may use it. Views last as long as it does.
class Reader {
 public:
  // Nothing if this is no ELF file. The descriptor may be closed afterwards.
  static std::optional<Reader> open(int descriptor);

  // Empty if there is none.
  Bytes build_id() const;
  // Empty if there is none, or it has no bytes in this file.
  Bytes section(std::string_view name) const;
  // The functions of .symtab, in the table's order.
  std::vector<Symbol> functions() const;

 private:
  explicit Reader(Elf* elf);
  Elf* handle() const { return elf_.get(); }

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace jitinject::elf
