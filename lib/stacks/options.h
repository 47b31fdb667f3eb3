#pragma once

#include <set>

#include "profile/identity.h"
#include "session/session.h"
#include "stacks/formula.h"
#include "stacks/pattern.h"
#include "stacks/time_selection.h"

namespace jitinject::stacks {

// How many samples of the chosen event there were, and why some are not in the profile.
struct Omissions {
  enum Filter : u8 { kTime, kPid, kTid, kThreadName, kFocus, kFilterCount };

  u64 samples = 0;
  std::array<u64, kFilterCount> filtered{};
  std::array<u64, Formula::kFaultCount> unweighable{};

  Omissions& operator+=(const Omissions& other) {
    samples += other.samples;
    for (size_t i = 0; i < filtered.size(); ++i) filtered[i] += other.filtered[i];
    for (size_t i = 0; i < unweighable.size(); ++i) unweighable[i] += other.unweighable[i];
    return *this;
  }
};

// Whatever is empty selects all.
struct Selection {
  std::string event;  // or else the first that has samples
  std::optional<TimeSelection> time;
  std::set<u32> pids;
  std::set<u32> tids;
  std::set<std::string> thread_names;
  std::optional<Pattern> focus;

  // `name_of_thread` is called only if need be.
  std::optional<Omissions::Filter> filter_thread(u32 pid, u32 tid,
                                                 const auto& name_of_thread) const {
    if (!pids.empty() && !pids.contains(pid)) return Omissions::kPid;
    if (!tids.empty() && !tids.contains(tid)) return Omissions::kTid;
    if (!thread_names.empty() && !thread_names.contains(name_of_thread()))
      return Omissions::kThreadName;
    return std::nullopt;
  }
};

// What counts: the samples of one event, the time off the CPU, or that and the running time.
enum class Timing : u8 { kSamples, kOffCpu, kWall };

inline std::string_view measure_of(Timing timing) {
  return timing == Timing::kWall ? profile::kWallMeasure : profile::kOffCpuMeasure;
}

struct Options {
  std::vector<std::string> inputs;
  session::Options session;
  std::string kallsyms;
  bool native_lines = false;

  Selection selection;
  Timing timing = Timing::kSamples;
  std::optional<Formula> weight;
  std::string unit;
  std::vector<std::string> labels;
  u32 drop_leaf = 0;
  bool drop_unnamed = false;
  bool drop_native = false;
  bool mark_cut = false;
  bool keep_timeline = false;  // if all samples have times
  bool needs_times = false;

  bool drops(profile::CodeKind kind, bool has_name) const {
    return (drop_unnamed && !has_name) || (drop_native && kind != profile::CodeKind::kJit);
  }
  // A JIT function is tried by the runtime's symbol, and by its own name.
  bool is_in_focus(const profile::Function& function) const {
    const std::optional<Pattern>& focus = selection.focus;
    if (!focus || focus->is_found_in(function.name)) return true;
    return function.kind == profile::CodeKind::kJit &&
           focus->is_found_in(profile::parse_jit_symbol(function).identity.name);
  }
};

}  // namespace jitinject::stacks
