#include "export_formats.h"

#include "base/text.h"
#include "values.h"

namespace jitinject::cli {

using exporters::Format;
using exporters::kFormats;

const Format& format_named(const std::string& name) {
  const auto* format = std::ranges::find(kFormats, lower_case(name), &Format::name);
  if (format == kFormats.end()) throw UsageError("expected pprof, folded, html or syscap");
  return *format;
}

const Format* format_by_extension(const std::string& path) {
  const std::string lower = lower_case(path);
  for (const Format& format : kFormats) {
    for (const std::string_view extension : format.extensions) {
      if (!extension.empty() && lower.ends_with(extension)) return &format;
    }
  }
  return nullptr;
}

void prepare_for(const Format& format, stacks::Options& options) {
  if (format.is_list_of_samples && options.weight)
    throw UsageError("Sysprof counts samples, and cannot show --weight");
  if (format.is_list_of_samples && options.timing != stacks::Timing::kSamples)
    throw UsageError("Sysprof counts samples, and cannot show waits");
  options.keep_timeline = format.has_timeline;
  options.needs_times = format.is_list_of_samples;
  options.mark_cut |= format.marks_cut_stacks;
}

}  // namespace jitinject::cli
