// Everything that goes to standard error. Text from users' files is escaped here.
#pragma once

#include <string_view>
#include <thread>

#include "base/passes.h"
#include "io/file.h"
#include "profile/profile.h"

namespace jitinject::cli {

bool is_interactive();

// One line, after the program's name.
void say(std::string_view text);
void warn(std::string_view text);
void warn_about(std::span<const advice::Report> reports);
// Gives the findings of the profile's reports, and then its own warnings.
void warn_about(const profile::Description& profile);
// How many samples there are, and how many of those in JIT code are named.
std::string summary_of(const model::Tally& total);
void print_timings(const std::vector<Passes::Timing>& timings);

// Writes to standard output, which may be the terminal that shows the progress.
void print(const io::File& standard_output, std::string_view text);

// How wide text may be: $COLUMNS, or else as the terminal is. 0 for a file or pipe.
size_t columns_of(const io::File& output);

// On a terminal, shows the current pass once a run has taken a second.
class ProgressLine {
 public:
  explicit ProgressLine(const Passes& passes);

 private:
  std::jthread painter_;
};

}  // namespace jitinject::cli
