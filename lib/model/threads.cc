#include "model/threads.h"

#include <algorithm>

namespace jitinject::model {

void Threads::add(u32 tid, u64 time, NameId name) {
  if (std::exchange(current_names_[tid], name) != name) namings_.push_back({tid, name, time});
}

void Threads::rename(u32 tid, u64 time, std::string_view name) {
  add(tid, time, names_.size());
  names_.push_back(name);
}

void Threads::fork(u32 tid, u32 parent_tid, u64 time) {
  if (const auto parent = current_names_.find(parent_tid); parent != current_names_.end())
    add(tid, time, parent->second);
}

void Threads::freeze() {
  current_names_ = decltype(current_names_)();
  std::ranges::stable_sort(namings_, {}, &Naming::tid);
}

Threads::Name Threads::name_at(u32 tid, u64 time) const {
  const auto later = std::ranges::upper_bound(
      namings_, std::pair(tid, time), {},
      [](const Naming& naming) { return std::pair(naming.tid, naming.time); });
  const bool is_renamed = later != namings_.end() && later->tid == tid;
  const u64 end = is_renamed ? later->time : UINT64_MAX;
  if (later != namings_.begin() && later[-1].tid == tid)
    return {later[-1].name, {later[-1].time, end}};
  return {is_renamed ? later->name : kNameless, {0, end}};
}

std::string Threads::text(NameId name, u32 tid) const {
  if (name != kNameless) return std::string(names_[name]);
  return tid == 0 ? "swapper" : ":" + std::to_string(static_cast<i32>(tid));
}

}  // namespace jitinject::model
