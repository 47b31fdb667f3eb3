#include "session/sites.h"

#include <map>

namespace jitinject::session {

namespace {

size_t expected_sites(const recording::Recording& recording) {
  constexpr u64 kMost = 100'000;
  return std::min(recording.scan().size() / 256, kMost);
}

}  // namespace

SiteTable::SiteTable(const Session& session)
    : debug_info_(session.debug_info()),
      numbers_(expected_sites(session.recording())),
      lines_(expected_sites(session.recording()) / 4) {}

// The first is for the code before any line.
std::vector<SiteTable::LineRow> SiteTable::read_rows(model::FunctionId function,
                                                     model::FunctionReader& reader) const {
  std::vector<LineRow> rows(1);
  if (!debug_info_.may_have_several_rows(function)) return rows;
  DebugInfo info;
  debug_info_.read(function, reader.read(function), reader, info);
  std::map<std::tuple<u32, u32, std::string_view>, u32> starts;
  for (const auto& [offset, line, file, column, call] : info.rows) {
    const u32 start = starts.try_emplace({line, call, file}, offset).first->second;
    if (rows.back().line_start != start) rows.push_back({offset, start});
  }
  return rows;
}

u32 SiteTable::add_line(const Site& site, model::FunctionReader& reader) {
  const std::vector<LineRow>& rows =
      lines_.find_or_add(site.within, site.within, [&] { return read_rows(site.within, reader); });
  const LineRow& row = std::ranges::upper_bound(rows, site.instruction(), {}, &LineRow::offset)[-1];
  const std::atomic_ref known(row.site);
  u32 number = known.load(std::memory_order_relaxed);
  if (number == kUnknown) {
    number = add({Site::kJit, false, site.within, row.line_start});
    known.store(number, std::memory_order_relaxed);
  }
  return number;
}

}  // namespace jitinject::session
