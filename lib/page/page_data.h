// What the page shows, of one profile or of a comparison. viewer/profile.js reads it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exporters/sorted_stacks.h"
#include "io/file.h"
#include "page/time_bins.h"
#include "profile/charge.h"
#include "profile/excerpt.h"

namespace jitinject::page {

// Numbers the frames of the page. A frame is a line of a symbol, and a symbol is one of the names
// that a function ran under. The viewer can group frames by either.
class Frames {
 public:
  // `verdict` is that of a comparison.
  u32 add_function(const Function& function, std::string_view verdict = {});
  u32 add(u32 function, const std::string& symbol = {}, const Tier& tier = {},
          const std::string& file = {}, u32 line = 0);

  // These frames are no code. A thread comes before the code of a stack, and the others after it.
  u32 add_thread(const std::string& name) { return add_mark(name, "group"); }
  u32 add_label(const std::string& text) { return add_mark(text, "label"); }
  // Such as [blocked]. Running has no frame.
  std::optional<u32> add_state(profile::State state);
  // Gives each function so far the text around its frames' lines.
  void add_sources(const profile::ReadSource& read);

  struct FunctionRow {
    Function function;
    std::string_view role;  // an id of ROLES in viewer/profile.js, which decides its colour
    std::string_view verdict;
  };
  using SymbolRow = std::tuple<u32, std::string, u32>;  // a function, a symbol, and a tier's text
  using FrameRow = std::tuple<u32, u32, u32>;           // a symbol, a file's text, and a line

  struct SourceRow {
    u32 function = 0;
    u32 file = 0;  // a text
    std::vector<profile::ExcerptLine> lines;
  };

  std::vector<FunctionRow> functions;
  std::vector<SourceRow> sources;
  Interner<SymbolRow> symbols;
  Interner<FrameRow> frames;
  Interner<std::string> texts;  // that many rows share
  std::map<std::string, Tier::Rank> tier_ranks;

 private:
  u32 add_mark(const std::string& name, std::string_view role);

  std::map<std::pair<std::string, std::string_view>, u32> marks_;
};

struct PageData {
  // A thread, or in a comparison a run.
  struct Lane {
    std::string name;
    std::string_view purpose{};
    std::string process{};
    u32 pid = 0;
    u32 tid = 0;
  };

  // What the viewer needs to know of a stack, besides its frames and its weight.
  struct Stack {
    u32 lane = 0;
    profile::Cause cause{};
    bool is_charged_to_row = false;
    // The frame of that row, or else how many frames lie between the charged one and the code's
    // end.
    u32 charged = 0;
  };

  std::string title;
  std::string program;
  std::optional<u64> date;  // in nanoseconds since 1970
  std::string measure;
  std::string unit;
  std::vector<std::string> remarks;
  std::vector<std::string> warnings;
  bool has_waits = false;
  bool charges_leaves = true;  // There is then nothing to fold.
  size_t base_runs = 0;  // If there are any, it is a comparison, and they are the first lanes.

  Frames frames;
  std::vector<Lane> lanes;
  // These two go by the rows of the sorted stacks.
  BigArray<Stack> stacks;
  std::optional<TimeBins> bins;
};

// Writes one HTML file. The stacks' frames are those of `page.frames`.
void write_page(PageData page, const exporters::SortedStacks& stacks, const io::File& file);

}  // namespace jitinject::page
