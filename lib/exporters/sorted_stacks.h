#pragma once

#include "exporters/spelling.h"

namespace jitinject::exporters {

// Those of a table that weigh anything.
BigArray<u32> weighty_stacks(const profile::StackTable& table);

// The weighty stacks of a table in the order of a spelling, with a row for all that read the same.
class SortedStacks {
 public:
  // Both outlive it.
  SortedStacks(const profile::StackTable& table, const Spelling& spelling);

  u32 size() const { return rows_.size(); }
  // Any of a row's stacks has its root and its lane.
  const Spelling::Owner& owner_of(u32 row) const { return spelling_.owners[key_of(row).front()]; }
  void spell(u32 row, std::vector<u32>& frames) const { spelling_.spell(key_of(row), frames); }
  u64 weight_of(u32 row) const;
  // For each weighty stack of the table, its row.
  BigArray<u32> rows_by_stack() const;

 private:
  struct Row {
    u32 stack;  // one of them
    u32 begin;  // of all, in stacks_
    u32 size;
  };

  Words key_of(u32 row) const { return table_.keys[rows_[row].stack]; }
  Words stacks_in(u32 row) const {
    return Words(stacks_).subspan(rows_[row].begin, rows_[row].size);
  }
  void find_rows();

  const profile::StackTable& table_;
  const Spelling& spelling_;
  BigArray<u32> stacks_;
  BigArray<Row> rows_;
};

}  // namespace jitinject::exporters
