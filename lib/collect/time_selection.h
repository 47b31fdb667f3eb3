#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/range.h"

namespace jitinject::collect {

// The syntax of --time in perf-script(1): "START,STOP" in seconds, several of those with spaces
// between, or a list of "10%/2" and "0%-10%".
class TimeSelection {
 public:
  // Throws std::invalid_argument.
  explicit TimeSelection(std::string_view text);

  // `sampled` runs from the first sample to just after the last.
  std::vector<Range> ranges(Range sampled) const;

  bool is_relative() const { return !shares_.empty(); }
  // The same for two selections that keep the same part of different runs. Clock times differ in
  // every run, so for those it has only their length.
  std::string description() const;

 private:
  struct Share {
    double from;
    double to;
  };

  static Share parse_share(std::string_view text);

  std::vector<Range> absolute_;
  std::vector<Share> shares_;
};

}  // namespace jitinject::collect
