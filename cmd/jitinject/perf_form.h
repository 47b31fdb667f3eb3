// The command line of `perf inject`, in all the ways that perf lets it be spelled.
#pragma once

#include <optional>

#include "command.h"

namespace jitinject::cli {

struct PerfForm {
  // With abbreviations written out, --no-NAME applied, and --buildid-dir moved among them.
  Arguments arguments;
  bool has_jit = false;
  bool has_subcommand = false;
};

// Nothing unless the arguments are `[global options] inject ...`, or include --jit.
// `command` is our inject command. Throws UsageError for an ambiguous abbreviation.
std::optional<PerfForm> read_perf_form(const Arguments& arguments, const CLI::App& command);

// perf inject's options that are not about JIT code.
class OtherPerfOptions {
 public:
  void add_to(Command& command);

  const std::vector<std::string>& without_effect() const { return without_effect_; }
  // Throws UsageError, with the command that does the rest, if any was given that we do not have.
  void refuse_unsupported(const std::string& output) const;

 private:
  std::vector<std::string> without_effect_;
  std::vector<std::string> refused_names_;
  std::vector<std::string> refused_words_;
};

}  // namespace jitinject::cli
