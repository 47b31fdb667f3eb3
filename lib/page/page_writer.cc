// Writes the viewer as one HTML file, with the page's data in it as JSON.
#include <fmt/format.h>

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
};

// Writes a member of the page's JSON, whose text is what code(index, coded) appends for each index.
// These texts are most of the page and need no escapes, so they go out block by block.
template <class Code>
void write_coded(std::string_view key, size_t size, exporters::BufferedFile& out,
                 const Code& code) {
  std::vector<Coded> blocks(pipeline_slots());
  size_t count = 0;
  out.write(fmt::format(R"("{}":{{"text":")", key));
  pipeline(
      divide_up(size, kBlockSize),
      [&](size_t block, size_t slot) {
        Coded coded;
        for (size_t i = block * kBlockSize; i < std::min(size, (block + 1) * kBlockSize); ++i)
          code(i, coded);
        blocks[slot] = std::move(coded);
      },
      [&](size_t /*block*/, size_t slot) {
        out.write(blocks[slot].text);
        count += blocks[slot].count;
      });
  out.write(fmt::format(R"(","count":{}}},)", count));
}

// Each stack gives its lane, its charge, its weight, how many frames it shares with the one before,
// how many more it has, and those. Because they are sorted, that is the call tree in depth-first
// order.
void write_stacks(const SortedStacks& stacks, std::span<const PageData::Stack> facts,
                  exporters::BufferedFile& out) {
  PerWorker<std::array<std::vector<u32>, 2>> buffers;
  write_coded("nodes", stacks.size(), out, [&](u32 row, Coded& coded) {
    auto& [frames, previous] = buffers.local();
    std::swap(frames, previous);
    if (row == 0) {
      previous.clear();
    } else if (coded.text.empty()) {  // Another block has the one before.
      stacks.expand(row - 1, previous);
    }
    stacks.expand(row, frames);
    const size_t shared = std::ranges::mismatch(frames, previous).in1 - frames.begin();
    const auto [lane, cause, is_charged_to_row, charged] = facts[row];
    const u64 charge = (((u64{charged} * 2) + is_charged_to_row) * profile::kCauseNames.size()) +
                       static_cast<u64>(cause);
    append_numbers(coded.text,
                   {lane, charge, stacks.weight_of(row), shared, frames.size() - shared});
    for (const u32 frame : Words(frames).subspan(shared)) append_numbers(coded.text, {frame});
    coded.count += frames.size() - shared;
  });
}

// Each stack gives the number of its cells. Each cell gives twice the step from the first bin of
// the cell before, plus 1 if a count of bins follows, and then its weight.
void write_cells(const TimeBins& bins, u32 stack_count, exporters::BufferedFile& out) {
  write_coded("cells", stack_count, out, [&](u32 stack, Coded& coded) {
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
        function.role == Role::kMarker ? "" : names[i].substr(function.name.size());
    rows.push_back({function.name, text(detail), text(function.file), function.line, text(role),
                    text(verdict), function.kind == CodeKind::kJit ? 1 : 0});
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
  // There is a frame for each line that was sampled, so as JSON values they would take much memory.
  std::string coded;
  for (const auto& [symbol, file, line] : frames.frames.values())
    append_numbers(coded, {symbol, file, line});
  result["frames"] = {{"count", frames.frames.size()}, {"text", std::move(coded)}};
  json& sources = result["sources"] = json::array();
  for (const auto& [function, file, lines] : frames.sources) {
    for (const auto& [number, text] : lines) sources.push_back({function, file, number, text});
  }
  result["texts"] = array_of(frames.texts);
  // A tier's name comes from the recording, so it must not be a key in JavaScript.
  json& ranks = result["tierRanks"] = json::array();
  for (const auto& [tier, rank] : frames.tier_ranks) ranks.push_back(json::array({tier, rank}));
  return result;
}

json page_as_json(PageData page) {
  json result{{"title", page.title},        {"program", page.program},
              {"measure", page.measure},    {"unit", page.unit},
              {"remarks", page.remarks},    {"warnings", page.warnings},
              {"hasWaits", page.has_waits}, {"chargesLeaves", page.charges_leaves},
              {"baseRuns", page.base_runs}, {"tables", frames_as_json(std::move(page.frames))},
              {"lanes", json::array()}};
  for (const auto& [name, purpose, process, pid, tid] : page.lanes)
    result["lanes"].push_back(
        {{"name", name}, {"purpose", purpose}, {"process", process}, {"pid", pid}, {"tid", tid}});
  if (page.date) result["date"] = *page.date / 1'000'000'000;
  return result;
}

}  // namespace

void write_page(PageData page, const SortedStacks& stacks, const io::File& file) {
  exporters::BufferedFile out(file);
  out.write(kPageFront);
  out.write(fmt::format(R"({{"stackCount":{},)", stacks.size()));
  if (page.bins) {
    const json time{{"duration", page.bins->duration()},
                    {"binWidth", page.bins->width()},
                    {"starts", page.bins->offsets()}};
    out.write(fmt::format(R"("time":{},)", time.dump()));
    write_cells(*page.bins, stacks.size(), out);
    page.bins.reset();  // That makes room for the rest.
  }
  write_stacks(stacks, std::exchange(page.stacks, {}), out);

  const std::string data =
      page_as_json(std::move(page)).dump(-1, ' ', true, json::error_handler_t::replace);
  // Without '<', nothing can end the script element or open a comment in it.
  std::string_view rest = std::string_view(data).substr(1);  // It goes on with the same object.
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
