#pragma once

#include "exporters/frame_table.h"

namespace jitinject::exporters {

// The stacks of a table that weigh anything, sorted by their frames. Stacks with the same frames
// and lane share a row.
class SortedStacks {
 public:
  // Both outlive it.
  SortedStacks(const profile::StackTable& table, const FrameTable& frames);

  u32 size() const { return rows_.size(); }
  // Any of a row's stacks has its frames, its root and its lane.
  profile::StackId stack_of(u32 row) const { return rows_[row].stack; }
  const FrameTable::Owner& owner_of(u32 row) const {
    return frame_table_.owners[key_of(row).owner()];
  }
  void expand(u32 row, std::vector<u32>& frames) const { frame_table_.expand(key_of(row), frames); }
  u64 weight_of(u32 row) const;
  // By a stack's number, its row, if it has one.
  BigArray<u32> rows_by_stack() const;

 private:
  struct Row {
    profile::StackId stack;  // one of them
    u32 begin;               // of all, in stacks_
    u32 size;
  };

  profile::StackKey key_of(u32 row) const { return table_.key(rows_[row].stack); }
  std::span<const profile::StackId> stacks_in(u32 row) const {
    return std::span(stacks_).subspan(rows_[row].begin, rows_[row].size);
  }
  void find_rows();

  const profile::StackTable& table_;
  const FrameTable& frame_table_;
  BigArray<profile::StackId> stacks_;
  BigArray<Row> rows_;
};

}  // namespace jitinject::exporters
