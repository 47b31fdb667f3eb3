// V8's rows have the line and column of the innermost function, but not that function. Nor is their
// file to be trusted: node 20 gives that of the compiled function, and node 26 that of the row
// before. For a function of another script, Maglev even gives the line and column that its offset
// would have in the compiled function's script.
#pragma once

#include <functional>

#include "debuginfo/v8_index.h"

namespace jitinject::debuginfo {

// The text of a script of the index. Null if it is not at hand.
using TextOfScript = std::function<const SourceText*(u32 script)>;

// Finds the functions that were inlined into those of one dump. Any thread may use it.
class V8Inlining {
 public:
  using Owner = V8Index::Owner;

  V8Inlining(const V8Index& index, TextOfScript text_of)
      : index_(index), text_of_(std::move(text_of)) {}

  // For each row of an optimised function, its true position and the function that has it: the
  // compiled one, or one that was inlined there. Nothing where that cannot be told.
  std::vector<std::optional<Owner>> find_owners(FunctionKey compiled, bool is_from_maglev,
                                                std::span<const SourceLine> rows) const;

 private:
  class Finder;
  using IndexedOwner = std::pair<u32, Owner>;  // by SourceText::index_of()

  // The first call reads every script that Sparkplug has compiled a function of.
  std::span<const IndexedOwner> owners_at(u32 index) const;
  std::vector<IndexedOwner> index_owners() const;

  const V8Index& index_;
  TextOfScript text_of_;
  mutable Lazy<std::vector<IndexedOwner>> indexed_;
};

}  // namespace jitinject::debuginfo
