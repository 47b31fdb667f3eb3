#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <vector>

#include "base/range.h"

namespace jitinject::dwarf {

// A function, and all calls that were inlined into it.
class CallTree {
 public:
  struct Node {
    Dwarf_Die entry;
    u32 caller = 0;
  };

  CallTree() = default;
  // Only what lies within `code` counts. If an entry is damaged, those after it are left out.
  CallTree(Dwarf_Die function, Range code);

  // The function is the first, and each call comes after its caller.
  std::vector<Node>& nodes() { return nodes_; }
  // By address, the innermost node from there on.
  const std::map<u64, u32>& innermost() const { return innermost_; }
  u32 node_at(u64 address) const { return std::prev(innermost_.upper_bound(address))->second; }

 private:
  // Returns the number of the node, or of its caller if it has no code.
  u32 add_call(Node call, Range code);

  std::vector<Node> nodes_;
  std::map<u64, u32> innermost_{{0, 0}};
};

}  // namespace jitinject::dwarf
