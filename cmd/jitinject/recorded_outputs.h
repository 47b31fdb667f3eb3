#pragma once

#include "analysis/hot_spots.h"
#include "exporters/formats.h"
#include "profile_flags.h"

namespace jitinject::cli {

// What `record` makes of perf's recording: an injected one or an export, and a few lines about it.
class RecordedOutputs {
 public:
  // Throws at once if an output cannot be written.
  RecordedOutputs(std::string path, ProfileFlags& flags);

  using OnRead = std::function<void(const recording::Recording&)>;
  void write(const std::string& input, bool unwind, Passes& passes, const OnRead& on_read);
  // On standard error. Returns what the gates say.
  ExitCode summarise() const;

 private:
  void write_injected(const std::string& input, bool unwind, Passes& passes, const OnRead& on_read);
  void write_export(const std::string& input, Passes& passes);

  std::string path_;
  ProfileFlags& flags_;
  const exporters::Format* format_;  // null for a recording
  io::Outputs outputs_;
  io::Output* export_ = nullptr;
  std::vector<std::string> written_;
  std::vector<std::string> warnings_;
  std::optional<analysis::Top> top_;
};

}  // namespace jitinject::cli
