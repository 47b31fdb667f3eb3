#include "session/sites.h"

#include <map>

#include "base/search.h"

namespace jitinject::session {

SiteTable::SiteTable(const Session& session)
    : debug_info_(session.debug_info()), lines_(session.functions().count()) {}

SiteTable::Lines SiteTable::read_lines(model::FunctionId function,
                                       model::FunctionReader& reader) const {
  Lines lines;
  if (!debug_info_.may_have_several_rows(function)) return lines;
  lines.info = std::make_unique<DebugInfo>();
  debug_info_.read(function, reader.read(function), reader, *lines.info);
  std::vector<SourceLine>& firsts = lines.info->rows;
  std::map<std::tuple<u32, u32, std::string_view>, u32> starts;
  for (const SourceLine& row : std::exchange(firsts, {})) {
    const auto [start, is_new] = starts.try_emplace({row.line, row.call, row.file}, row.offset);
    if (is_new) firsts.push_back(row);
    if (lines.rows.back().line_start != start->second)
      lines.rows.push_back({row.offset, start->second});
  }
  firsts.shrink_to_fit();
  return lines;
}

// Workers that come to a function at once each read its lines, and then all use the first one's.
SiteTable::Lines& SiteTable::lines_of(model::FunctionId function, model::FunctionReader& reader) {
  const std::atomic_ref shared(lines_[function]);
  Lines* known = shared.load(std::memory_order_acquire);
  if (known) return *known;
  Lines& made = made_lines_.local().emplace_back(read_lines(function, reader));
  return shared.compare_exchange_strong(known, &made, std::memory_order_acq_rel) ? made : *known;
}

u32 SiteTable::add_line(const Site& site, model::FunctionReader& reader) {
  std::vector<LineRow>& rows = lines_of(site.within, reader).rows;
  LineRow& row = rows[count_up_to(std::span(rows), site.instruction(), &LineRow::offset) - 1];
  const std::atomic_ref known(row.site);
  u32 number = known.load(std::memory_order_relaxed);
  if (number == kUnknown) {
    number = add({Site::kJit, false, site.within, row.line_start});
    known.store(number, std::memory_order_relaxed);
  }
  return number;
}

}  // namespace jitinject::session
