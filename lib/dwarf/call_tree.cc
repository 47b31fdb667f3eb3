#include "dwarf/call_tree.h"

#include <dwarf.h>

#include "base/limits.h"
#include "dwarf/entry_map.h"

namespace jitinject::dwarf {

CallTree::CallTree(Dwarf_Die function, Range code) : nodes_{{function}} {
  std::vector<Node> path;  // for each level of the tree, the next entry to look at
  if (Dwarf_Die child{}; dwarf_child(&function, &child) == 0) path.push_back({child});
  for (Dwarf_Off last = 0; !path.empty();) {
    Node node = path.back();
    // A damaged DW_AT_sibling can lead back into entries that have been read.
    if (const Dwarf_Off offset = dwarf_dieoffset(&node.entry);
        std::exchange(last, offset) >= offset)
      return;
    const size_t depth = path.size();
    if (dwarf_siblingof(&node.entry, &path.back().entry) != 0) path.back().entry = {};

    const int tag = dwarf_tag(&node.entry);
    const bool is_call = tag == DW_TAG_inlined_subroutine;
    const u32 caller = is_call ? add_call(node, code) : node.caller;
    if (Dwarf_Die child{}; (is_call || tag == DW_TAG_lexical_block) &&
                           depth < limits::kInlinedFrames / 2 &&
                           dwarf_child(&node.entry, &child) == 0)
      path.push_back({child, caller});
    while (!path.empty() && !path.back().entry.addr) path.pop_back();
  }
}

u32 CallTree::add_call(Node call, Range code) {
  u32 number = call.caller;
  for_each_range(call.entry, [&](Range range) {
    range.intersect(code);
    if (range.empty()) return;
    number = nodes_.size();
    const u32 after = node_at(range.end);
    innermost_.erase(innermost_.lower_bound(range.begin), innermost_.upper_bound(range.end));
    innermost_.insert({{range.begin, number}, {range.end, after}});
  });
  if (number != call.caller) nodes_.push_back(call);
  return number;
}

}  // namespace jitinject::dwarf
