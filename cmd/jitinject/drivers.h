// Exporting and injecting, from creating the outputs to publishing them. `record` does each in the
// same way as the command that is named after it.
#pragma once

#include "export_formats.h"
#include "profile/excerpt.h"
#include "profile/profile.h"
#include "shared_flags.h"

namespace jitinject::cli {

struct ExportRequest {
  std::string path;
  const Format* format = nullptr;
  bool merge_tiers = false;
  bool mark_kinds = false;
  // For a page that is to have source text.
  std::function<profile::ReadSource(const profile::Profile&)> open_sources;
};

struct Exported {
  profile::Profile profile;
  bool has_cut_stacks = false;  // The format had no room for the deepest. A warning says so.
};

// `load` is called once the outputs are known to be writable.
Exported run_export(const ExportRequest& request, ReportFlags& report_flags,
                    const std::function<profile::Profile()>& load, Passes& passes);

struct Injected {
  inject::Outcome outcome;
  advice::Report report;
  advice::Written written;
};

// `input` is null unless the recording is open already. `examine` makes the report.
Injected run_inject(const inject::Options& options, const streaming::Opened* input,
                    bool caches_image, ReportFlags& report_flags,
                    const std::function<advice::Report(inject::Outcome&)>& examine, Passes& passes);

}  // namespace jitinject::cli
