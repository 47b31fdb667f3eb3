#pragma once

#include <map>

#include "analysis/table.h"
#include "drivers.h"
#include "profile_flags.h"
#include "streaming/open.h"

namespace jitinject::cli {

// What `record` makes of perf's recording: an injected one or an export, and a few lines about it.
// Nothing is created while the program runs, since it would meet that in its folder.
class RecordedOutputs {
 public:
  // Throws at once if an output cannot be written, or is a file of the command's.
  RecordedOutputs(std::string path, ProfileFlags& flags, const Arguments& command);

  // What to keep of user stacks that are unwound as they arrive.
  session::StackForm stack_form() const {
    return format_ ? session::StackForm::kWalk : session::StackForm::kCallChain;
  }
  void write(const streaming::Opened& input, bool unwind, Passes& passes);

  // Null until the outputs are whole.
  const session::Session* session() const { return session_.get(); }
  const advice::Report& report() const { return report_; }
  bool is_recording() const { return !format_; }
  // What was recorded that the outputs have no room for. Empty if they hold all.
  const std::string& left_out() const { return left_out_; }
  // So that a recording keeps its native names after a rebuild.
  void cache_native_files(Passes& passes);

  // On standard error.
  void summarise() const;

 private:
  void require_untouched() const;
  void write_injected(const streaming::Opened& input, bool unwind, Passes& passes);
  void write_export(const streaming::Opened& input, Passes& passes);
  // The report is made even if this throws, so that a gate still has something to judge.
  profile::Profile load(session::Session& session, const session::Coverage& coverage,
                        Passes& passes);
  void note(const profile::Profile& profile, const recording::Recording& recording);

  std::string path_;
  ProfileFlags& flags_;
  const Format* format_;  // null for a recording
  // By path, what was there before the run. Streams are not listed.
  std::map<std::string, std::optional<io::FileVersion>> before_;

  std::unique_ptr<session::Session> session_;
  std::vector<std::string> written_;
  std::vector<std::string> warnings_;
  std::string left_out_;
  bool has_other_events_ = false;
  std::optional<analysis::Table> top_;
  advice::Report report_;
};

}  // namespace jitinject::cli
