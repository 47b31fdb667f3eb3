// One HTML file: the page under flame_graph/, with its data in it as JSON.
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/parallel_sort.h"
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

// Neighbours then share their outer frames, and the page gets its call tree for nothing.
std::vector<u32> sorted_stacks(const profile::StackTable& stacks) {
  std::vector<u32> order(stacks.size());
  std::iota(order.begin(), order.end(), 0);
  parallel_sort(std::span(order), [&](u32 a, u32 b) {
    const Words first = stacks.keys[a];
    const Words second = stacks.keys[b];
    const auto sites = std::lexicographical_compare_three_way(first.begin(), first.end() - 1,
                                                              second.begin(), second.end() - 1);
    return std::is_neq(sites) ? std::is_lt(sites) : first.back() < second.back();
  });
  return order;
}

// For each: its lane, its weight, how many sites it shares with the one before, how many more it
// has, and those.
json coded_stacks(const profile::StackTable& stacks, Words order) {
  std::string text;
  size_t node_count = 0;
  Words previous;
  for (const u32 stack : order) {
    const Words key = stacks.keys[stack];
    const Words sites = key.first(key.size() - 1);
    const size_t shared = std::ranges::mismatch(sites, previous).in1 - sites.begin();
    append_numbers(text, {key.back(), stacks.totals[stack].weight, shared, sites.size() - shared});
    for (const u32 site : sites.subspan(shared)) append_numbers(text, {site});
    node_count += sites.size() - shared;
    previous = sites;
  }
  return {{"count", order.size()}, {"nodeCount", node_count}, {"text", std::move(text)}};
}

// For each stack, how many cells it has. For each of those: twice the step from the first bin of
// the one before, plus 1 if a count of bins follows; and its weight.
json coded_cells(const TimeBins& bins, Words order) {
  std::string text;
  size_t count = 0;
  for (const u32 stack : order) {
    const std::span<const TimeBins::Cell> cells = bins.cells_of(stack);
    append_numbers(text, {cells.size()});
    count += cells.size();
    u64 previous = 0;
    for (const TimeBins::Cell& cell : cells) {
      append_numbers(text, {(2 * (cell.first - previous)) + (cell.count > 1)});
      if (cell.count > 1) append_numbers(text, {cell.count});
      append_numbers(text, {cell.weight});
      previous = cell.first;
    }
  }
  return {{"count", count}, {"text", std::move(text)}};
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

json page_as_json(const PageData& page) {
  const std::vector<u32> order = sorted_stacks(page.stacks);
  json result{{"title", page.title},
              {"command", page.command},
              {"measure", page.measure},
              {"unit", page.unit},
              {"remarks", page.remarks},
              {"warnings", page.warnings},
              {"hasWaits", page.has_waits},
              {"baseRuns", page.base_runs},
              {"frames", frames_as_json(page.frames)},
              {"lanes", json::array()},
              {"stacks", coded_stacks(page.stacks, order)}};
  for (const auto& [name, process, pid, tid] : page.lanes)
    result["lanes"].push_back({{"name", name}, {"process", process}, {"pid", pid}, {"tid", tid}});
  if (page.date) result["date"] = *page.date;
  if (page.bins) {
    result["time"] = {{"duration", page.bins->duration()},
                      {"binWidth", page.bins->width()},
                      {"starts", page.bins->offsets()},
                      {"cells", coded_cells(*page.bins, order)}};
  }
  return result;
}

}  // namespace

void write_page(const PageData& page, const io::File& file) {
  const std::string data = page_as_json(page).dump(-1, ' ', true, json::error_handler_t::replace);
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
