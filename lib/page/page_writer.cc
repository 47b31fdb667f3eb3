// Writes the viewer as one HTML file, with the page's data in it as JSON.
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "exporters/buffered_file.h"
#include "page/page_data.h"
#include "page/template.h"
#include "profile/names.h"

namespace jitinject::page {
namespace {

using exporters::SortedStacks;
using nlohmann::json;

// Each character of base64 holds five bits of a number, the lowest first. Its sixth bit says that
// more follow.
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

// Each stack gives its lane, its weight, how many frames it shares with the one before, how many
// more it has, and those. Because they are sorted, that is the call tree in depth-first order.
json coded_stacks(const SortedStacks& stacks) {
  PerWorker<std::array<std::vector<u32>, 2>> buffers;
  auto nodes = parallel_sum<Coded>(stacks.size(), [&](u32 row, Coded& coded) {
    auto& [frames, previous] = buffers.local();
    std::swap(frames, previous);
    if (row == 0) {
      previous.clear();
    } else if (coded.text.empty()) {  // Another block has the one before.
      stacks.expand(row - 1, previous);
    }
    stacks.expand(row, frames);
    const size_t shared = std::ranges::mismatch(frames, previous).in1 - frames.begin();
    append_numbers(coded.text, {stacks.owner_of(row).lane, stacks.weight_of(row), shared,
                                frames.size() - shared});
    for (const u32 frame : Words(frames).subspan(shared)) append_numbers(coded.text, {frame});
    coded.count += frames.size() - shared;
  });
  return {{"count", stacks.size()}, {"nodeCount", nodes.count}, {"text", std::move(nodes.text)}};
}

// Each stack gives the number of its cells. Each cell gives twice the step from the first bin of
// the cell before, plus 1 if a count of bins follows, and then its weight.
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

json function_rows(Frames& frames) {
  std::vector<const Function*> functions;
  functions.reserve(frames.functions.size());
  for (const Frames::FunctionRow& row : frames.functions) functions.push_back(&row.function);
  const std::vector<std::string> names = profile::distinct_names(functions, false);
  const auto text = [&](std::string_view whole) { return frames.texts.add(std::string(whole)); };
  json rows = json::array();
  for (size_t i = 0; i < functions.size(); ++i) {
    const auto& [function, role, verdict] = frames.functions[i];
    const std::string detail =
        function.cause == Cause::kMarker ? "" : names[i].substr(function.name.size());
    rows.push_back({function.name, text(detail), text(function.file), function.line, text(role),
                    text(verdict), function.distance_from_program()});
  }
  return rows;
}

template <class Row>
json array_of(const Interner<Row>& rows) {
  json array = json::array();
  for (const Row& row : rows.values()) array.push_back(row);
  return array;
}

// Files, tiers and other texts that come often are numbers, which stand for those of "texts".
json frames_as_json(Frames frames) {
  json result{{"functions", function_rows(frames)}};
  result["symbols"] = array_of(frames.symbols);
  result["frames"] = array_of(frames.frames);
  result["texts"] = array_of(frames.texts);
  // A tier's name comes from the recording, so it must not be a key in JavaScript.
  json& ranks = result["tierRanks"] = json::array();
  for (const auto& [tier, rank] : frames.tier_ranks) ranks.push_back(json::array({tier, rank}));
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
              {"tables", frames_as_json(std::move(page.frames))},
              {"lanes", json::array()},
              {"stacks", coded_stacks(stacks)}};
  for (const auto& [name, process, pid, tid] : page.lanes)
    result["lanes"].push_back({{"name", name}, {"process", process}, {"pid", pid}, {"tid", tid}});
  if (page.date) result["date"] = *page.date / 1'000'000'000;
  if (!time.is_null()) result["time"] = std::move(time);
  return result;
}

}  // namespace

void write_page(PageData page, const SortedStacks& stacks, const io::File& file) {
  const std::string data =
      page_as_json(std::move(page), stacks).dump(-1, ' ', true, json::error_handler_t::replace);
  exporters::BufferedFile out(file);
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

}  // namespace jitinject::page
