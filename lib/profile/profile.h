// The distinct stacks of one event, with names. All its text has been through printable().
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/range.h"
#include "profile/interner.h"
#include "profile/stack_table.h"
#include "profile/timeline.h"

namespace jitinject::profile {

enum class CodeKind : u8 { kJit, kNative, kKernel, kOther };

struct Module {
  std::string path;
  std::string build_id;  // in hexadecimal
  u64 start = 0;
  u64 end = 0;
  u64 file_offset = 0;

  size_t hash() const { return hash_of(path, start); }
  bool operator==(const Module&) const = default;
};

struct Function {
  std::string name;
  std::string mangled_name;  // empty if it is the same
  std::string file;
  CodeKind kind = CodeKind::kOther;
  // Tells namesakes apart: for JIT code the file of its first line, for native code its address.
  std::string origin;
  bool has_name = true;  // or else `name` is FILE+0xOFFSET or [unknown]

  size_t hash() const { return hash_of(name, file, origin); }
  bool operator==(const Function&) const = default;
};

struct Line {
  u32 function = 0;
  u32 number = 0;

  bool operator==(const Line&) const = default;
};

struct Location {
  u32 module = 0;
  u64 address = 0;          // 0 for JIT code, which has no lasting one
  std::vector<Line> lines;  // Never empty. The innermost inlined function comes first.

  size_t hash() const { return hash_of(address, lines[0].function, lines[0].number); }
  bool operator==(const Location&) const = default;
};

// What a thread was doing. Some recordings do not tell why it was off the CPU.
enum class State : u8 { kRunning, kBlocked, kPreempted, kOffCpu };
constexpr std::array<std::string_view, 4> kStateNames{"running", "blocked", "preempted", "off-cpu"};

// The thread that a stack was sampled in, and the sample's labels.
struct Owner {
  u32 pid = 0;
  u32 tid = 0;
  std::string process;
  std::string thread;
  std::vector<std::string> labels;  // one for each of the profile's label_names
  std::string tier;                 // of the innermost frame, after merge_tiers()
  State state = State::kRunning;
  u64 running_time = 0;  // of the thread in the whole recording, if that has its switches

  size_t hash() const {
    size_t hash = hash_of(tid, thread);
    for (const std::string& label : labels) hash = hash_of(hash, label);
    return hash;
  }
  bool operator==(const Owner&) const = default;
};

// What a profile with waits has for its event and its formula.
constexpr std::string_view kOffCpuMeasure = "off-cpu";
constexpr std::string_view kWallMeasure = "wall";

struct Profile {
  std::string title;
  std::string program;                // the name of the one that was recorded, if known
  std::optional<i64> date;            // of its start, in seconds since 1970
  std::vector<std::string> warnings;  // that bear on the names and stacks
  std::string event;
  bool has_waits = false;  // The weights are then nanoseconds.
  bool period_is_time = false;
  std::optional<std::string>
      formula;                   // empty for an export that has weights, but not their formula
  std::string unit = "samples";  // of the weights
  std::vector<std::string> label_names;
  Range times;  // of the samples, on perf's clock

  Interner<Module> modules;
  Interner<Function> functions;
  Interner<Location> locations;
  Interner<Owner> owners;
  StackTable stacks;
  Totals total;
  std::optional<Timeline> timeline;  // only if asked for

  const Owner& owner_of(u32 stack) const { return owners[stacks.owner_of(stack)]; }
  Words locations_of(u32 stack) const { return stacks.locations_of(stack); }
};

}  // namespace jitinject::profile
