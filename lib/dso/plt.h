#pragma once

#include <vector>

#include "dso/symbol_table.h"
#include "elf/reader.h"

namespace jitinject::dso {

// The stubs through which a file calls others' functions.
class Plt {
 public:
  explicit Plt(const elf::Reader& binary);

  // Of the functions by which the file chooses one of its own when it is loaded.
  std::vector<u64> resolvers() const;
  // Each stub under the name of its function. `own` names the resolvers.
  SymbolTable named(const SymbolTable& own) const;

  struct Stub {
    Range addresses;
    u64 slot;
  };

 private:
  std::vector<Stub> stubs_;
  std::vector<elf::Import> imports_;
};

}  // namespace jitinject::dso
