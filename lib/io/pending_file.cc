#include "io/pending_file.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "base/text.h"

namespace jitinject::io {
namespace {

// A handler may not lock or allocate, hence the fixed table.
std::array<std::atomic<const char*>, 1024> temporaries;
std::atomic<int> holds = 0;
std::atomic<int> waiting_signal = 0;
std::atomic<int> forgivers = 0;
std::atomic<bool> was_interrupted = false;

void on_fatal_signal(int signal_number) {
  if (signal_number == SIGINT && forgivers > 0 && !was_interrupted.exchange(true)) return;
  remove_temporaries_and_die(signal_number);
}

size_t register_temporary(const std::string& path) {
  for (size_t slot = 0; slot < temporaries.size(); ++slot) {
    const char* free = nullptr;
    if (temporaries[slot].compare_exchange_strong(free, path.c_str())) return slot;
  }
  throw Error(path, "too many temporary files");
}

}  // namespace

TemporaryPath::TemporaryPath(std::string path)
    : path_(std::move(path)), slot_(register_temporary(path_)) {}

TemporaryPath::~TemporaryPath() {
  const SignalsHeld held;
  unlink(path_.c_str());
  temporaries[slot_] = nullptr;
}

std::string TemporaryPath::name_in(const std::filesystem::path& folder) {
  std::array<u8, 8> random{};
  if (getrandom(random.data(), random.size(), 0) < 0) {
    throw Error::from_errno(folder.string(), "name a temporary file");
  }
  return folder / (".jitinject-" + to_hex(random));
}

File TemporaryPath::create(const std::string& name, mode_t mode) const {
  const SignalsHeld held;
  const int descriptor = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) throw Error::from_errno(name, "create");
  return {descriptor, name};
}

void TemporaryPath::rename_to(const std::filesystem::path& final_path) const {
  // Renaming over a file makes ext4 write the new one out first, which can take longer than all
  // the rest of a run. Swapping does not, and the destructor removes the old file.
  std::error_code ignored;
  if (std::filesystem::is_regular_file(std::filesystem::symlink_status(final_path, ignored)) &&
      renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, final_path.c_str(), RENAME_EXCHANGE) == 0) {
    return;
  }
  if (std::rename(path_.c_str(), final_path.c_str()) != 0) {
    throw Error::from_errno(final_path.string(), "create");
  }
}

SignalsHeld::SignalsHeld() { ++holds; }

SignalsHeld::~SignalsHeld() {
  if (--holds == 0 && waiting_signal) remove_temporaries_and_die(waiting_signal);
}

InterruptForgiven::InterruptForgiven() { ++forgivers; }

InterruptForgiven::~InterruptForgiven() { --forgivers; }

void remove_temporaries_and_die(int signal_number) {
  waiting_signal = signal_number;
  if (holds > 0) return;
  for (const std::atomic<const char*>& temporary : temporaries) {
    if (const char* path = temporary) unlink(path);
  }
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

void install_signal_handlers() {
  for (const int fatal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) {
    // Under nohup, or as a background job, some are ignored, and stay so.
    if (signal(fatal, on_fatal_signal) == SIG_IGN) signal(fatal, SIG_IGN);
  }
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

std::unique_ptr<TemporaryPath> copy_into(const File& from, const std::filesystem::path& folder) {
  auto temporary = std::make_unique<TemporaryPath>(TemporaryPath::name_in(folder));
  File copy =
      temporary->create(folder / std::filesystem::path(from.name()).filename(), kPrivateMode);
  copy_contents(from, copy);
  copy.close();
  return temporary;
}

std::unique_ptr<TemporaryPath> link_or_copy_into(const std::filesystem::path& from,
                                                 const std::filesystem::path& folder) {
  auto temporary = std::make_unique<TemporaryPath>(TemporaryPath::name_in(folder));
  if (link(from.c_str(), temporary->path().c_str()) == 0) return temporary;
  return copy_into(File::open(from), folder);
}

}  // namespace jitinject::io
