#include "drivers.h"

#include "exporters/folded.h"
#include "exporters/sysprof.h"
#include "page/flame_graph.h"
#include "pprof/writer.h"

namespace jitinject::cli {
namespace {

void write_profile(const ExportRequest& request, Exported& exported, const io::File& file) {
  profile::Profile& profile = exported.profile;
  const profile::CodeNames names(profile, request.merge_tiers);
  switch (request.format->kind) {
    case Format::kPprof:
      pprof::write(profile, names, file);
      return;
    case Format::kFolded:
      exporters::write_folded(profile, names, request.mark_kinds, file);
      return;
    case Format::kPage:
      page::write_flame_graph(profile, names,
                              request.open_sources ? request.open_sources(profile) : nullptr, file);
      return;
    case Format::kSysprof:
      break;
  }
  std::string caveat = exporters::write_sysprof(profile, names, file);
  exported.has_cut_stacks = !caveat.empty();
  if (exported.has_cut_stacks) profile.warnings.push_back(std::move(caveat));
  if (profile.measure.is_by_period) {
    profile.warnings.emplace_back(
        "Sysprof counts samples, and these have different periods. The other formats weigh them");
  }
}

}  // namespace

Exported run_export(const ExportRequest& request, ReportFlags& report_flags,
                    const std::function<profile::Profile()>& load, Passes& passes) {
  io::Outputs outputs;
  report_flags.add_report(outputs);
  io::Output& output = outputs.add(request.path, {"the profile", request.format->is_binary()});
  Exported exported{load()};
  passes.begin("write");
  write_profile(request, exported, output.file());
  report_flags.write_report(exported.profile.reports);
  outputs.publish();
  return exported;
}

Injected run_inject(const inject::Options& options, const streaming::Opened* input,
                    bool caches_image, ReportFlags& report_flags,
                    const std::function<advice::Report(inject::Outcome&)>& examine,
                    Passes& passes) {
  io::Outputs outputs;
  report_flags.add_report(outputs);
  inject::Outcome outcome = input ? inject::inject(*input, options, outputs, passes)
                                  : inject::inject(options, outputs, passes);
  advice::Report report = examine(outcome);
  advice::Written written{options.output,
                          {},
                          outcome.functions,
                          outcome.plan.addresses.kind != inject::AddressMode::kMoved};
  for (const inject::ImageFile& image : outcome.images) written.images.push_back(image.path);
  report_flags.write_report({&report, 1}, &written);

  passes.begin("publish");
  outputs.publish();
  if (const auto& cache = options.session.dsos.cache; cache && caches_image)
    inject::add_to_cache(*cache, outcome);
  return {std::move(outcome), std::move(report), std::move(written)};
}

}  // namespace jitinject::cli
