#include "exporters/folded.h"

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "base/parallel_sort.h"
#include "exporters/buffered_file.h"
#include "exporters/frame_names.h"
#include "exporters/sorted_stacks.h"
#include "profile/threads.h"

namespace jitinject::exporters {

namespace {

// flamegraph.pl and inferno take "NAME 404 17" for a line of a difference, from 404 to 17.
void hide_trailing_number(std::string& name) {
  const size_t end = name.find_last_not_of(' ') + 1;
  const size_t space = std::string_view(name).substr(0, end).find_last_not_of("0123456789.");
  if (space != std::string::npos && space + 1 < end && name[space] == ' ') name[space] = '_';
}

// Rows are alphabetical, except that with waits the busy threads come first.
std::vector<u32> order_of_rows(const profile::Profile& profile, const FrameTable& frame_table,
                               const SortedStacks& stacks) {
  std::vector<u32> rows(stacks.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (!profile.measure.has_waits()) return rows;
  std::map<std::optional<u32>, size_t> ranks;  // by the thread's frame
  for (const profile::Thread& thread : profile::threads_of(profile, profile::Charger(profile))) {
    for (const profile::OwnerId owner : thread.owners)
      ranks.try_emplace(frame_table.owners[owner].root, ranks.size());
  }
  const auto rank_of = [&](u32 row) { return ranks.at(stacks.owner_of(row).root); };
  parallel_sort(std::span(rows), [&](u32 a, u32 b) { return rank_of(a) < rank_of(b); });
  return rows;
}

}  // namespace

void write_folded(const profile::Profile& profile, const profile::CodeNames& code_names,
                  bool marks_kinds, const io::File& file) {
  const FrameNames names(profile, code_names, [&](std::string& name, CodeKind kind) {
    if (marks_kinds && kind == CodeKind::kJit) name += "_[j]";
    if (marks_kinds && kind == CodeKind::kKernel) name += "_[k]";
    std::ranges::replace(name, ';', ':');  // The format has no escapes.
    hide_trailing_number(name);
  });
  const SortedStacks stacks(profile.stacks, names.table());
  BufferedFile out(file);
  std::vector<u32> frames;
  for (const u32 row : order_of_rows(profile, names.table(), stacks)) {
    stacks.expand(row, frames);
    std::string_view separator;
    for (const u32 frame : frames) {
      out.write(std::exchange(separator, ";"));
      out.write(names.all()[frame]);
    }
    out.write(fmt::format(" {}\n", stacks.weight_of(row)));
  }
  out.flush();
}

}  // namespace jitinject::exporters
