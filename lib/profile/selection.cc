#include "profile/selection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text.h"

namespace jitinject::profile {
namespace {

std::string as_flags(const Filters& filters) {
  std::vector<std::string> flags;
  if (!filters.time.empty()) flags.push_back("--time " + filters.time);
  if (filters.by_pid) flags.emplace_back("--pid");
  if (filters.by_tid) flags.emplace_back("--tid");
  if (!filters.thread_names.empty())
    flags.push_back("--comm " +
                    shell_word(fmt::format("{}", fmt::join(filters.thread_names, ","))));
  for (const std::string& pattern : filters.focus)
    flags.push_back("--focus " + shell_word(pattern));
  for (const std::string& pattern : filters.ignore)
    flags.push_back("--ignore " + shell_word(pattern));
  for (const std::string& pattern : filters.hide) flags.push_back("--hide " + shell_word(pattern));
  if (filters.dropped_leaves)
    flags.push_back(fmt::format("--drop-leaf {}", filters.dropped_leaves));
  if (filters.dropped_unnamed) flags.emplace_back("--drop-unnamed");
  if (filters.dropped_native) flags.emplace_back("--drop-native");
  if (filters.dropped_too_early) flags.emplace_back("(some after the export had dropped frames)");
  return flags.empty() ? "all stacks and frames" : fmt::format("{}", fmt::join(flags, " "));
}

}  // namespace

Selection Filters::add(Selection selection) {
  by_pid |= !selection.pids.empty();
  by_tid |= !selection.tids.empty();
  std::set<std::string> names;
  for (const std::string& name : selection.thread_names) {
    // --comm a,b asks for the one name "a,b" too, which says nothing more.
    if (name.find(',') != std::string::npos) continue;
    if (thread_names.empty() || thread_names.contains(printable(name)))
      names.insert(printable(name));
  }
  if (!names.empty()) thread_names = std::move(names);

  const bool has_lost_frames = dropped_unnamed || dropped_native || !hide.empty();
  if (selection.focus && !focus.insert(printable(selection.focus->text())).second)
    selection.focus.reset();
  std::erase_if(selection.ignore, [&](const Pattern& pattern) {
    return !ignore.insert(printable(pattern.text())).second;
  });
  for (const Pattern& pattern : selection.hide) hide.insert(printable(pattern.text()));
  selection.drop_leaf -= std::min(selection.drop_leaf, dropped_leaves);
  dropped_too_early |= ((selection.focus || !selection.ignore.empty()) &&
                        (has_lost_frames || dropped_leaves != 0)) ||
                       (selection.drop_leaf != 0 && has_lost_frames);
  dropped_leaves += selection.drop_leaf;
  dropped_unnamed |= selection.drop_unnamed;
  dropped_native |= selection.drop_native;
  return selection;
}

void require_alike(const std::optional<Filters>& first, const std::string& first_name,
                   const std::optional<Filters>& other, const std::string& other_name) {
  if (!first || !other || first == other) return;
  throw Error(other_name,
              fmt::format("different selections: this has {}, and {} has {}. An export keeps the "
                          "flags that it was made with, so give the same for both",
                          as_flags(*other), first_name, as_flags(*first)));
}

}  // namespace jitinject::profile
