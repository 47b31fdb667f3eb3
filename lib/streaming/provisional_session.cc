#include "streaming/provisional_session.h"

#include <algorithm>

#include "base/error.h"

namespace jitinject::streaming {

bool ProvisionalSession::is_stale() const {
  const auto may_have_grown = [](const jit::Source& source) {
    return source.file ? source.file->has_changed() : !source.is_set_aside;
  };
  return !session_ || version_ != recording_.version() ||
         std::ranges::any_of(session_->code().sources(), may_have_grown);
}

void ProvisionalSession::rest_after(Clock::time_point start) {
  const Clock::time_point now = Clock::now();
  rested_at_ = now + 4 * (now - start);
}

session::Session& ProvisionalSession::up_to_date() {
  const Clock::time_point start = Clock::now();
  try {
    if (is_stale()) made_anew();
  } catch (const Error&) {
    rest_after(start);
    throw;
  }
  rest_after(start);
  return *session_;
}

session::Session& ProvisionalSession::made_anew() {
  std::vector<jit::Source> earlier;
  if (session_) earlier = session_->code().sources();
  session_.reset();
  Passes unshown;
  session_ =
      std::make_unique<session::Session>(recording_.snapshot(), options_, unshown, dsos_, earlier);
  session_->unwinder();  // Making that takes time too.
  version_ = recording_.version();
  return *session_;
}

void ProvisionalSession::forget_files() {
  session_.reset();
  dsos_ = std::make_shared<dso::Dsos>();
}

}  // namespace jitinject::streaming
