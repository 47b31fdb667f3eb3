// Which stacks and frames a profile keeps, and what it remembers of that.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/function.h"
#include "profile/pattern.h"

namespace jitinject::profile {

// The flags that can leave a sample out, in the order in which they apply.
enum class Filter : u8 { kTime, kPid, kTid, kThreadName, kFocus, kIgnore };
constexpr std::array<std::string_view, 6> kFilterFlags{"--time", "--pid",   "--tid",
                                                       "--comm", "--focus", "--ignore"};

// How many samples each filter left out.
struct FilterCounts {
  std::array<u64, kFilterFlags.size()> samples{};

  u64& operator[](Filter filter) { return samples[static_cast<size_t>(filter)]; }
  FilterCounts& operator+=(const FilterCounts& more) {
    for (size_t i = 0; i < samples.size(); ++i) samples[i] += more.samples[i];
    return *this;
  }
};

// What the user asks to keep. Whatever is empty keeps all.
struct Selection {
  std::set<u32> pids;
  std::set<u32> tids;
  std::set<std::string> thread_names;
  std::optional<Pattern> focus;
  std::vector<Pattern> ignore;

  // These change the stacks that are kept, in this order.
  u32 drop_leaf = 0;
  std::vector<Pattern> hide;
  bool drop_unnamed = false;
  bool drop_native = false;
  bool mark_cut = false;

  // `name_of_thread` is called only if need be.
  std::optional<Filter> filter_thread(u32 pid, u32 tid, const auto& name_of_thread) const {
    if (!pids.empty() && !pids.contains(pid)) return Filter::kPid;
    if (!tids.empty() && !tids.contains(tid)) return Filter::kTid;
    if (!thread_names.empty() && !thread_names.contains(name_of_thread()))
      return Filter::kThreadName;
    return std::nullopt;
  }
  bool drops_frames() const { return drop_unnamed || drop_native || !hide.empty(); }
  bool drops(const Function& function) const {
    return (drop_unnamed && !function.has_name) || (drop_native && function.kind != CodeKind::kJit);
  }
};

// How the user wants time to be charged. It changes no stack, so an export does not store it.
struct Charging {
  bool is_by_leaf = false;
  // These correct the runtimes' rules, by a function's name or file.
  std::vector<Pattern> program;
  std::vector<Pattern> library;

  bool is_corrected() const { return !program.empty() || !library.empty(); }
};

// What has been left out of a profile. An export stores this, so that it is compared only with runs
// that lack the same. Pids, tids and clock times differ in every run, so their values are not kept.
struct Filters {
  std::string time;  // as TimeSelection::description() gives it
  bool by_pid = false;
  bool by_tid = false;
  std::set<std::string> thread_names;
  std::set<std::string> focus;
  std::set<std::string> ignore;
  std::set<std::string> hide;
  u32 dropped_leaves = 0;
  bool dropped_unnamed = false;
  bool dropped_native = false;
  // A later --focus, --ignore or --drop-leaf did not see the frames that an export had dropped
  // already.
  bool dropped_too_early = false;

  // Notes that `selection` applies too. Returns what is left to do, which is less if an export has
  // dropped some of the leaves already.
  Selection add(Selection selection);
  bool operator==(const Filters&) const = default;
};

// Throws if both inputs say what they lack, and that differs.
void require_alike(const std::optional<Filters>& first, const std::string& first_name,
                   const std::optional<Filters>& other, const std::string& other_name);

}  // namespace jitinject::profile
