#include "collect/exports.h"

#include <fmt/format.h>

#include "base/text.h"
#include "io/contents.h"
#include "io/other_profiles.h"
#include "io/paths.h"
#include "perfdata/event_descriptions.h"
#include "runtimes/symbols.h"

namespace jitinject::collect {
namespace {

// An export keeps its weights. One without any has counts and periods, which can serve as weights.
void require_weights(profile::Measure& measure, const std::string& name, const Options& options) {
  if (options.timing != profile::Timing::kSamples && measure.timing != options.timing) {
    throw Error(name, fmt::format("different weights: this export was not made with --{}",
                                  name_of(options.timing)));
  }
  if (!options.weight) return;
  const std::string asked = printable(options.weight->text());
  if (!measure.has_own_weights() && (asked == "period" || asked == "1"))
    weigh_as_asked(measure, options);
  if (measure.formula && profile::could_be_same_formula(*measure.formula, asked)) return;
  throw Error(name,
              fmt::format("different weights: this export was made {}, and cannot be weighed again",
                          measure.formula ? "with --weight " + shell_word(*measure.formula)
                                          : "without --weight"));
}

void require_samples(const pprof::Stored& stored, const std::string& name, const Options& options) {
  const profile::Description& description = stored.description;
  const bool has_that_time = options.time && options.time->is_relative() && description.filters &&
                             description.filters->time == options.time->description();
  if (options.time && !has_that_time)
    throw Error(name, "an export has no times, which --time needs");
  if (options.needs_times)
    throw Error(name, "an export has no times, which a Sysprof capture needs");
  const std::string& event = description.measure.event;
  if (!options.event.empty() && !perfdata::is_word_of_event(options.event, event))
    throw Error(name, fmt::format("no event {}; it has: {}", options.event, event));
  for (const std::string& field : options.labels) {
    const auto has_it = [&](const profile::Owner& owner) {
      return std::ranges::count(owner.labels, printable(field), &profile::Label::first) != 0;
    };
    if (std::ranges::none_of(stored.draft.owners, has_it))
      throw Error(name, "this export was not made with --label " + shell_word(field));
  }
}

}  // namespace

u64 export_version_of(const std::string& input) {
  // A named pipe cannot be opened twice, and so is taken for a recording.
  std::error_code ignored;
  const bool can_peek = input == "-" || io::descriptor_named(input) ||
                        std::filesystem::is_regular_file(input, ignored);
  const Buffer start = can_peek ? io::peek_plain(io::File::open(input)) : Buffer();
  return io::starts_pprof(start) ? std::max<u64>(pprof::version_at_start(start), 1) : 0;
}

void weigh_as_asked(profile::Measure& measure, const Options& options) {
  if (!options.weight) return;
  measure.formula = printable(options.weight->text());
  measure.unit = options.unit.empty() ? "count" : printable(options.unit);
}

Export read_export(const std::string& path, const Options& options) {
  const io::File file = io::File::open(path);
  Export result{file.name(), pprof::read(file), options.selection};
  auto& [description, draft, samples] = result.stored;
  require_weights(description.measure, result.name, options);
  require_samples(result.stored, result.name, options);
  if (description.filters) result.selection = description.filters->add(options.selection);
  for (const profile::CodeId id : draft.codes.ids()) {
    profile::Code& code = draft.codes[id];
    if (code.kind == CodeKind::kJit && !code.runtime)
      code.runtime = runtimes::writer_of(code.symbol, options.likely_runtimes);
  }
  for (const profile::OwnerId id : draft.owners.ids()) {
    const runtimes::Runtime*& runtime = draft.owners[id].runtime;
    if (!runtime && !options.likely_runtimes.empty()) runtime = options.likely_runtimes.front();
  }
  return result;
}

}  // namespace jitinject::collect
