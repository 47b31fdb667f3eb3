// What the page shows, of one profile or of a comparison. flame_graph/profile.js reads it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exporters/sorted_stacks.h"
#include "exporters/time_bins.h"
#include "io/file.h"
#include "profile/function_table.h"

namespace jitinject::exporters {

// Decides a frame's colour, and whether it is hidden with the runtime's. Those from kGroup on are
// not code: a group comes before the code of a stack, and the others after it.
enum class Role : u8 {
  kJit,
  kStub,  // The runtime's own generated code.
  kNative,
  kKernel,
  kUnknown,
  kGroup,
  kLabel,
  kBlocked,
  kPreempted,
  kOffCpu,
};

// One for each function of the table.
std::vector<Role> roles_of(const profile::Profile& profile, const profile::FunctionTable& table);

// Numbers the frames of the page. A function has symbols, and a symbol has sites.
struct PageFrames {
  struct Function {
    profile::Identity identity;
    Role role = Role::kUnknown;
    std::string_view verdict{};
  };
  struct Symbol {
    u32 function = 0;
    std::string text;  // empty if it is the function's name
    std::string tier;

    size_t hash() const { return profile::hash_of(function, text, tier); }
    bool operator==(const Symbol&) const = default;
  };
  struct Site {
    u32 symbol = 0;
    u32 file = 0;
    u32 line = 0;

    size_t hash() const { return profile::hash_of(symbol, file, line); }
    bool operator==(const Site&) const = default;
  };

  u32 site(Symbol symbol, const std::string& file = {}, u32 line = 0);
  // The site of a frame that is no function of the profile.
  u32 mark(const std::string& name, Role role);
  // Such as [blocked]. Running has none.
  std::optional<u32> mark(profile::State state);

  std::vector<Function> functions;
  profile::Interner<Symbol> symbols;
  profile::Interner<std::string> files;
  profile::Interner<Site> sites;
  std::map<std::pair<std::string, Role>, u32> marks;
};

struct PageData {
  // A thread, or in a comparison a run.
  struct Lane {
    std::string name;
    std::string process{};
    u32 pid = 0;
    u32 tid = 0;
  };

  std::string title;
  std::string program;
  std::optional<i64> date;
  std::string measure;
  std::string unit;
  std::vector<std::string> remarks;
  std::vector<std::string> warnings;
  bool has_waits = false;
  size_t base_runs = 0;  // If any, it is a comparison, and they are the first lanes.

  PageFrames frames;
  std::vector<Lane> lanes;
  std::optional<TimeBins> bins;  // of the rows of the stacks
};

// The stacks are spelt in the page's sites.
void write_page(PageData page, const SortedStacks& stacks, const io::File& file);

}  // namespace jitinject::exporters
