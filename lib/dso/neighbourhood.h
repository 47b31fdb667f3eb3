#pragma once

#include <span>
#include <vector>

#include "base/bytes.h"
#include "elf/reader.h"

namespace jitinject::dso {

// Tells which of a file's symbols can bear on the names of some addresses. A SymbolTable of just
// those names them as one of all would. A recording is in few of a large program's functions, and
// sorting the others would take longer than all the rest of a short run.
class Neighbourhood {
 public:
  // There is little code below `first_code`.
  Neighbourhood(std::span<const u64> addresses, u64 first_code);

  // First, every symbol. `is_in_table` may be false for any, and true only for those that stay.
  void note(const elf::Symbol& symbol, bool is_in_table);
  // Then this, once.
  void settle();
  bool contains(const elf::Symbol& symbol) const;

 private:
  // A stretch of addresses. They all have one size.
  struct Block {
    u32 reach = 0;  // the last block that a symbol from this one covers, or ends at
    bool has_address = false;
    bool has_symbol = false;
    bool is_near = false;
  };

  // blocks_.size() for one beyond the last.
  u32 block_of(u64 address) const;

  u64 start_;
  unsigned shift_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace jitinject::dso
