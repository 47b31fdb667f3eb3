#include "analysis/listing.h"

#include <fmt/format.h>

#include <map>

#include "analysis/cells.h"
#include "analysis/sums_by.h"
#include "analysis/table.h"

namespace jitinject::analysis {
namespace {

struct FunctionCosts {
  u64 cost = 0;
  std::map<std::string, std::map<u32, u64>> by_file_and_line;
};

Listing listing_of(const Function& function, const std::string& path,
                   const std::map<u32, u64>& costs, const profile::ReadSource& read) {
  const profile::SourceFile& file = read(path);
  std::map<u32, Listing::Line> lines;
  std::set<u32> sampled;
  for (const auto& [number, cost] : costs) {
    lines[number] = {number, std::nullopt, cost};
    sampled.insert(number);
  }
  for (auto& [number, text] : profile::excerpt_of(function, path, file, sampled))
    lines[number] = {number, std::move(text), lines[number].cost};
  Listing listing{path, file.found_at, file.may_have_changed};
  for (auto& [number, line] : lines) listing.lines.push_back(std::move(line));
  return listing;
}

Sentence heading_of(const Listings& listings, const Listings::Entry& entry,
                    const Listing& listing) {
  Function function = listings.profile.functions[entry.function];
  if (function.file != listing.file) function.line = 0;
  function.file = listing.file;
  Sentence heading{share_of(entry.cost, listings.profile.total.weight) + "  {}  {}",
                   {function.name, short_place(function)}};
  if (!listing.found_at.empty()) {
    heading.form += "  (read from {})";
    heading.names.push_back(short_place({.file = listing.found_at}));
  }
  const auto has_text = [](const Listing::Line& line) { return line.text.has_value(); };
  if (std::ranges::none_of(listing.lines, has_text)) {
    heading.form += "  (not found; --source-map-dir names a folder to look in)";
  } else if (listing.may_have_changed || !std::ranges::all_of(listing.lines, has_text)) {
    heading.form += "  (the file may have changed since the recording)";
  }
  return heading;
}

std::string lines_of(const Listing& listing, u64 whole) {
  std::string out;
  u32 next = 0;
  for (const auto& [number, text, cost] : listing.lines) {
    if (next != 0 && number != next) out += fmt::format("{:>14}\n", "..");
    out += fmt::format("{:>7} {:>6}  {}", cost ? share_of(cost, whole) : "", number,
                       text.value_or(""));
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
    next = number + 1;
  }
  return out;
}

// Joins what write(heading, lines) makes of each listing.
std::string joined(const Listings& listings, const auto& write) {
  std::string out;
  for (const Listings::Entry& entry : listings.entries) {
    for (const Listing& listing : entry.files) {
      if (!out.empty()) out += '\n';
      out += write(heading_of(listings, entry, listing),
                   lines_of(listing, listings.profile.total.weight));
    }
  }
  return out;
}

}  // namespace

Listings list_sources(const Top& top, const std::optional<profile::Pattern>& pattern, size_t limit,
                      const profile::ReadSource& read) {
  const profile::Profile& profile = top.profile;
  SumsBy<profile::FunctionId, FunctionCosts> all;  // With waits, each thread has spots of its own.
  for (const HotSpot& hot : top.spots) {
    const Function& function = profile.functions[hot.spot.function];
    if (hot.cost.weight == 0 || (hot.lines.empty() && function.line == 0)) continue;
    FunctionCosts& costs = all[hot.spot.function];
    costs.cost += hot.cost.weight;
    if (function.line != 0) costs.by_file_and_line[function.file];
    for (const auto& [frame, cost] : hot.lines)
      costs.by_file_and_line[profile.files[frame.file]][frame.line] += cost;
  }

  Listings listings{profile};
  all.for_each([&](profile::FunctionId id, const FunctionCosts& costs) {
    const Function& function = profile.functions[id];
    const auto file_matches = [&](const auto& file) { return pattern->is_found_in(file.first); };
    const bool is_wanted = pattern ? pattern->is_found_in(function.name) ||
                                         std::ranges::any_of(costs.by_file_and_line, file_matches)
                                   : function.role != Role::kModule;
    if (!is_wanted || listings.entries.size() == limit) return;
    Listings::Entry& entry = listings.entries.emplace_back(Listings::Entry{id, costs.cost});
    for (const auto& [file, lines] : costs.by_file_and_line)
      entry.files.push_back(listing_of(function, file, lines, read));
  });
  return listings;
}

std::string as_text(const Listings& listings) {
  return joined(listings, [](const Sentence& heading, const std::string& lines) {
    return heading.as_text() + '\n' + lines;
  });
}

// No line can close the fence, since each starts with a cost or a number.
std::string as_markdown(const Listings& listings) {
  return joined(listings, [](const Sentence& heading, const std::string& lines) {
    return heading.as_markdown() + "\n\n```\n" + lines + "```\n";
  });
}

}  // namespace jitinject::analysis
