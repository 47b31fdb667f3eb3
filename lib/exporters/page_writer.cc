// One HTML file: the page under flame_graph/, with its data in it as JSON.
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "exporters/buffered_file.h"
#include "exporters/flame_graph/page.h"
#include "exporters/page_data.h"

namespace jitinject::exporters {
namespace {

using nlohmann::json;

// Five bits to a character of base64, the lowest first. The sixth bit says that more follow.
void append_numbers(std::string& text, std::initializer_list<u64> numbers) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (u64 number : numbers) {
    for (; number >= 32; number /= 32) text += kDigits[32 + (number % 32)];
    text += kDigits[number];
  }
}

// Numbers as text, and how many things they describe.
struct Coded {
  std::string text;
  size_t count = 0;

  Coded& operator+=(const Coded& other) {
    text += other.text;
    count += other.count;
    return *this;
  }
};

// For each: its lane, its weight, how many sites it shares with the one before, how many more it
// has, and those. As they are sorted, the page gets its call tree for nothing.
json coded_stacks(const SortedStacks& stacks) {
  PerWorker<std::array<std::vector<u32>, 2>> buffers;
  auto nodes = parallel_sum<Coded>(stacks.size(), [&](u32 row, Coded& coded) {
    auto& [sites, previous] = buffers.local();
    std::swap(sites, previous);
    if (row == 0) {
      previous.clear();
    } else if (coded.text.empty()) {  // Another block has the one before.
      stacks.spell(row - 1, previous);
    }
    stacks.spell(row, sites);
    const size_t shared = std::ranges::mismatch(sites, previous).in1 - sites.begin();
    append_numbers(coded.text, {stacks.owner_of(row).lane, stacks.weight_of(row), shared,
                                sites.size() - shared});
    for (const u32 site : Words(sites).subspan(shared)) append_numbers(coded.text, {site});
    coded.count += sites.size() - shared;
  });
  return {{"count", stacks.size()}, {"nodeCount", nodes.count}, {"text", std::move(nodes.text)}};
}

// For each stack, how many cells it has. For each of those: twice the step from the first bin of
// the one before, plus 1 if a count of bins follows; and its weight.
json coded_cells(const TimeBins& bins, u32 stack_count) {
  auto all = parallel_sum<Coded>(stack_count, [&](u32 stack, Coded& coded) {
    const std::span<const TimeBins::Cell> cells = bins.cells_of(stack);
    append_numbers(coded.text, {cells.size()});
    coded.count += cells.size();
    u64 previous = 0;
    for (const TimeBins::Cell& cell : cells) {
      append_numbers(coded.text, {(2 * (cell.first - previous)) + (cell.count > 1)});
      if (cell.count > 1) append_numbers(coded.text, {cell.count});
      append_numbers(coded.text, {cell.weight});
      previous = cell.first;
    }
  });
  return {{"count", all.count}, {"text", std::move(all.text)}};
}

json function_rows(const std::vector<PageFrames::Function>& functions,
                   profile::Interner<std::string>& texts) {
  std::vector<const profile::Identity*> identities;
  identities.reserve(functions.size());
  for (const PageFrames::Function& function : functions) identities.push_back(&function.identity);
  const std::vector<std::string> names = profile::distinct_names(identities, false);
  json rows = json::array();
  for (size_t i = 0; i < functions.size(); ++i) {
    const auto& [identity, role, verdict] = functions[i];
    const std::string detail = role < Role::kGroup ? names[i].substr(identity.name.size()) : "";
    rows.push_back({identity.name, texts.add(detail), texts.add(identity.file), identity.line, role,
                    texts.add(std::string(verdict))});
  }
  return rows;
}

// Files, tiers and other texts that come often are numbers, which stand for those of "texts".
json frames_as_json(const PageFrames& frames) {
  profile::Interner<std::string> texts;
  json result{{"functions", function_rows(frames.functions, texts)}};
  json& symbols = result["symbols"] = json::array();
  for (u32 id = 0; id < frames.symbols.size(); ++id) {
    const PageFrames::Symbol& symbol = frames.symbols[id];
    symbols.push_back({symbol.function, symbol.text, texts.add(symbol.tier)});
  }
  json& sites = result["sites"] = json::array();
  for (u32 id = 0; id < frames.sites.size(); ++id) {
    const PageFrames::Site& site = frames.sites[id];
    sites.push_back({site.symbol, texts.add(frames.files[site.file]), site.line});
  }
  result["texts"] = json::array();
  for (u32 id = 0; id < texts.size(); ++id) result["texts"].push_back(texts[id]);
  return result;
}

json time_as_json(const TimeBins& bins, u32 stack_count) {
  return {{"duration", bins.duration()},
          {"binWidth", bins.width()},
          {"starts", bins.offsets()},
          {"cells", coded_cells(bins, stack_count)}};
}

json page_as_json(PageData page, const SortedStacks& stacks) {
  // The bins go first, and make room for the rest.
  json time = page.bins ? time_as_json(*page.bins, stacks.size()) : json();
  page.bins.reset();
  json result{{"title", page.title},
              {"program", page.program},
              {"measure", page.measure},
              {"unit", page.unit},
              {"remarks", page.remarks},
              {"warnings", page.warnings},
              {"hasWaits", page.has_waits},
              {"baseRuns", page.base_runs},
              {"frames", frames_as_json(page.frames)},
              {"lanes", json::array()},
              {"stacks", coded_stacks(stacks)}};
  for (const auto& [name, process, pid, tid] : page.lanes)
    result["lanes"].push_back({{"name", name}, {"process", process}, {"pid", pid}, {"tid", tid}});
  if (page.date) result["date"] = *page.date;
  if (!time.is_null()) result["time"] = std::move(time);
  return result;
}

}  // namespace

void write_page(PageData page, const SortedStacks& stacks, const io::File& file) {
  const std::string data =
      page_as_json(std::move(page), stacks).dump(-1, ' ', true, json::error_handler_t::replace);
  BufferedFile out(file);
  out.write(kPageFront);
  // Without '<', nothing can end the script element or open a comment in it.
  std::string_view rest = data;
  for (size_t at = rest.find('<'); at != std::string_view::npos; at = rest.find('<')) {
    out.write(rest.substr(0, at));
    out.write("\\u003c");
    rest.remove_prefix(at + 1);
  }
  out.write(rest);
  out.write(kPageBack);
  out.flush();
}

}  // namespace jitinject::exporters
