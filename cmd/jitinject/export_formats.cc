#include "export_formats.h"

#include "base/text.h"
#include "values.h"

namespace jitinject::cli {
namespace {

constexpr std::array kFormats{
    Format{Format::kPprof, "pprof", {".pb.gz", ".pprof"}, "go tool pprof -top"},
    Format{Format::kFolded, "folded", {".folded"}, ""},
    Format{Format::kPage, "html", {".html", ".htm"}, "xdg-open"},
    Format{Format::kSysprof, "syscap", {".syscap"}, "sysprof"},
};

}  // namespace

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

void prepare_for(const Format& format, collect::Options& options) {
  const bool is_sysprof = format.kind == Format::kSysprof;
  if (is_sysprof && options.weight)
    throw UsageError("Sysprof counts samples, and cannot show --weight");
  if (is_sysprof && options.timing != profile::Timing::kSamples)
    throw UsageError("Sysprof counts samples, and cannot show waits");
  options.keep_timeline = is_sysprof || format.kind == Format::kPage;
  options.needs_times = is_sysprof;
  options.selection.mark_cut |= format.kind == Format::kPage;
}

}  // namespace jitinject::cli
