// Groups of flags that several commands have.
#pragma once

#include <optional>
#include <set>

#include "advice/report.h"
#include "command.h"
#include "inject/inject.h"
#include "io/outputs.h"

namespace jitinject::cli {

// Where to find dumps and maps, and how to read them.
void add_source_flags(Command& command, session::Options& options);

// Where to find programs and libraries. Sets the defaults.
void add_native_flags(Command& command, dso::SearchOptions& options);

void add_kallsyms_flag(Command& command, std::string& path);

// Throws UsageError if two are the same file.
void require_distinct(const Arguments& inputs);

// The pieces of one recording that -i and the operands give, or else `fallback`.
Arguments pieces_from(const Arguments& operands, const std::string& from_flag,
                      const std::string& fallback);

// --report, --min-named and --fail-on.
class ReportFlags {
 public:
  void add_to(Command& command);
  const std::string& report_path() const { return report_path_; }

  // Before the work, so that a report that cannot be written fails the run at once.
  void add_report(io::Outputs& outputs);
  void write_report(std::span<const advice::Report> reports,
                    const advice::Written* written = nullptr) const;
  // Each input must pass by itself, so that a large one cannot make up for a small one.
  ExitCode judge(std::span<const advice::Report> reports) const;

 private:
  // Says why not, after `prefix`.
  bool passes(const advice::Report& report, const std::string& prefix) const;

  std::string report_path_;
  double min_named_ = 0;
  std::set<std::string, std::less<>> fail_on_;
  io::Output* report_ = nullptr;
};

}  // namespace jitinject::cli
