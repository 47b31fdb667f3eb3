#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/range.h"

namespace jitinject::model {

// What each thread was called at any time of the recording.
class Threads {
 public:
  using NameId = u32;
  static constexpr NameId kNameless = 0;

  // Events come in time order, then freeze(). Names must outlive this object.
  void rename(u32 tid, u64 time, std::string_view name);
  void fork(u32 tid, u32 parent_tid, u64 time);
  void freeze();

  struct Name {
    NameId id = kNameless;
    Range times;  // The thread has it for at least these.
  };
  // As in perf, a thread's first name also stands for the time before it.
  Name name_at(u32 tid, u64 time) const;
  // A nameless thread is called as perf calls it.
  std::string text(NameId name, u32 tid) const;

 private:
  struct Naming {
    u32 tid;
    NameId name;
    u64 time;
  };

  void add(u32 tid, u64 time, NameId name);

  std::vector<std::string_view> names_{""};
  std::vector<Naming> namings_;                    // by tid and time, once frozen
  std::unordered_map<u32, NameId> current_names_;  // until then
};

}  // namespace jitinject::model
