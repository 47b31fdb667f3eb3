#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"

namespace jitinject::model {

// What each thread was called at any time of the recording.
class Threads {
 public:
  using NameId = u32;
  static constexpr NameId kNameless = 0;

  // Events come in time order.
  void rename(u32 tid, u64 time, std::string name);
  void fork(u32 tid, u32 parent_tid, u64 time);

  // As in perf, a thread's first name also stands for the time before it.
  NameId name_at(u32 tid, u64 time) const;
  // A nameless thread is called as perf calls it.
  std::string text(NameId name, u32 tid) const;

 private:
  struct Naming {
    u64 time;
    NameId name;
  };

  std::vector<std::string> names_{""};
  std::unordered_map<u32, std::vector<Naming>> namings_;
};

}  // namespace jitinject::model
