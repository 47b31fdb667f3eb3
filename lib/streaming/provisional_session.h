#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "session/session.h"
#include "streaming/growing_recording.h"

namespace jitinject::streaming {

// A session of the records and dumps that there are so far. Sessions do not change, so it is made
// anew when those have grown.
class ProvisionalSession {
 public:
  ProvisionalSession(const GrowingRecording& recording, const session::Options& options)
      : recording_(recording), options_(options) {}

  // Making one takes longer as the recording grows. A caller that waits for this spends at most a
  // fifth of its time on it, at any length.
  bool is_rested() const { return Clock::now() >= rested_at_; }

  // Each lasts until the next call, and throws what a session's constructor does.
  session::Session& up_to_date();
  session::Session& made_anew();

  // After FileChanged.
  void forget_files();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_stale() const;
  void rest_after(Clock::time_point start);

  const GrowingRecording& recording_;
  const session::Options& options_;
  std::shared_ptr<dso::Dsos> dsos_ = std::make_shared<dso::Dsos>();
  std::unique_ptr<session::Session> session_;
  size_t version_ = 0;  // of the recording, when the session was made
  Clock::time_point rested_at_;
};

}  // namespace jitinject::streaming
