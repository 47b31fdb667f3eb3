#include "model/threads.h"

#include <algorithm>

namespace jitinject::model {

void Threads::rename(u32 tid, u64 time, std::string name) {
  namings_[tid].push_back({time, static_cast<NameId>(names_.size())});
  names_.push_back(std::move(name));
}

void Threads::fork(u32 tid, u32 parent_tid, u64 time) {
  if (const NameId name = name_at(parent_tid, time); name != kNameless)
    namings_[tid].push_back({time, name});
}

Threads::NameId Threads::name_at(u32 tid, u64 time) const {
  const auto found = namings_.find(tid);
  if (found == namings_.end()) return kNameless;
  const std::vector<Naming>& namings = found->second;
  const auto later = std::ranges::upper_bound(namings, time, {}, &Naming::time);
  return (later == namings.begin() ? later : later - 1)->name;
}

std::string Threads::text(NameId name, u32 tid) const {
  if (name != kNameless) return names_[name];
  return tid == 0 ? "swapper" : ":" + std::to_string(static_cast<i32>(tid));
}

}  // namespace jitinject::model
