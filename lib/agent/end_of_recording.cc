#include "agent/end_of_recording.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/prctl.h>

#include <cerrno>
#include <csignal>

#include "preload/protocol.h"
#include "preload/text.h"

namespace jitinject::agent {

bool EndOfRecording::has_come() {
  Dl_info self{};
  if (!dladdr(reinterpret_cast<void*>(&wait), &self)) return false;
  const preload::Path path(preload::folder_in(self.dli_fname), preload::kAgentLockName);
  lock_ = openat(AT_FDCWD, path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (lock_ < 0 || flock(lock_, LOCK_SH | LOCK_NB) != 0) return false;
  close(std::exchange(lock_, -1));
  return true;
}

void* EndOfRecording::wait(void* self) {
  const auto& end = *static_cast<EndOfRecording*>(self);
  prctl(PR_SET_NAME, "jitinject agent");
  while (flock(end.lock_, LOCK_SH) != 0 && errno == EINTR) {
  }
  end.dump_->turn_off();
  close(end.lock_);
  return nullptr;
}

void EndOfRecording::turn_off_then(DumpFile& file) {
  if (lock_ < 0) return;
  dump_ = &file;
  // The thread inherits this mask, and so takes none of the program's signals.
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool has_begun = pthread_create(&thread, nullptr, wait, this) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (has_begun) {
    pthread_detach(thread);
  } else {
    file.turn_off();  // Nothing else would ever stop it.
    close(lock_);
  }
}

}  // namespace jitinject::agent
