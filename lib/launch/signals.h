#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <vector>

#include "io/file.h"

namespace jitinject::launch {

// Whether it asks for the run to end. The others that we catch are meant for the program.
inline bool is_ending(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

// While this exists, the signals that users send are collected, and do not end the process.
//
// A signal does not say whether it went to us alone or to our whole process group, and so to the
// program too. So a child of ours, the witness, stays in the group with all signals blocked.
class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  // It becomes readable when a signal comes, or a child ends.
  int descriptor() const { return arrivals_.first.descriptor(); }
  // Those that have come since the last call.
  std::vector<int> take() const;
  // Whether the whole group has got this signal since the last call about it.
  bool went_to_the_group(int signal) const;
  pid_t witness() const { return witness_; }

 private:
  std::pair<io::File, io::File> arrivals_;
  pid_t witness_ = 0;
  std::optional<io::File> to_witness_;
  std::map<int, struct sigaction> earlier_;
};

}  // namespace jitinject::launch
