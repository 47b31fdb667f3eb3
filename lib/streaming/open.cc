#include "streaming/open.h"

#include <algorithm>
#include <filesystem>

#include "perfdata/in_order.h"
#include "streaming/stream_unwinder.h"

namespace jitinject::streaming {
namespace {

// A pipe, as from `--dump <(...)`.
bool can_be_read_only_once(const jit::NamedSource& named) {
  std::error_code ignored;
  return named.path == "-" || std::filesystem::is_other(named.path, ignored);
}

bool can_unwind_on_arrival(const perfdata::Header& header, const session::Options& options) {
  const std::optional<Target> target = header.target();
  return target && unwind::find_machine(target->machine) &&
         std::ranges::none_of(options.sources.dumps, can_be_read_only_once) &&
         std::ranges::none_of(options.sources.maps, can_be_read_only_once);
}

// Gives `input` new segments.
unwind::Statistics unwind_on_arrival(perfdata::Input& input, const session::Options& options,
                                     session::StackForm form, Passes& passes) {
  u64 total = 0;
  for (const perfdata::Segment& segment : input.segments) total += segment.range.size();
  passes.begin("unwind", input.segments.back().range.end == UINT64_MAX ? 0 : total);
  StreamUnwinder unwinder(input, options, form);
  read_in_order(input, [&](perfdata::Stretch& stretch) { unwinder.add(stretch); }, passes);
  passes.begin("catch up");
  return std::move(unwinder).finish(input.segments);
}

Opened finish(perfdata::Input input, Passes& passes, const Amend& amend) {
  if (amend) amend(input.header);
  return Opened(recording::finish_and_scan(std::move(input), passes));
}

}  // namespace

Opened open(const std::string& path, Passes& passes, const Amend& amend) {
  return finish(perfdata::begin_opening(path, passes), passes, amend);
}

Opened open_to_unwind(const std::string& path, const session::Options& options,
                      session::StackForm form, Passes& passes, const Amend& amend) {
  const perfdata::TakesInOrder in_order = [&](const perfdata::Header& header) {
    return can_unwind_on_arrival(header, options);
  };
  perfdata::Input input = perfdata::begin_opening(path, passes, in_order);
  if (!is_to_be_read_in_order(input, in_order)) return finish(std::move(input), passes, amend);

  drop_damaged_features(input);
  const perfdata::Decoder recorded(input.header, input.name);
  unwind::Statistics statistics = unwind_on_arrival(input, options, form, passes);
  if (amend) amend(input.header);
  session::declare_form(form, input);
  Opened opened(std::make_shared<recording::Recording>(std::move(input), passes));
  opened.recorded_events = recorded.layouts();
  opened.unwinding = std::move(statistics);
  return opened;
}

}  // namespace jitinject::streaming
