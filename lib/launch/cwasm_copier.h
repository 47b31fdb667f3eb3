#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <thread>

#include "base/fingerprint.h"
#include "guests/search.h"
#include "jit/cwasm_copies.h"

namespace jitinject::launch {

// Copies what wasmtime has compiled out of the recorded processes, for its symbols and its address
// map. It looks several times a second, on a thread of its own, and neither stops nor changes them.
// What it cannot read or write is left out, and the findings then say what is lacking.
class CwasmCopier {
 public:
  struct Plan {
    std::filesystem::path folder;  // which it makes at the first copy
    std::vector<pid_t> attached;   // It watches these and their descendants, or else ours.
    std::set<pid_t> bystanders;
  };

  explicit CwasmCopier(Plan plan);

  // Ends the watch, and gives the copies their names. Returns where their modules may be.
  guests::Options finish();

 private:
  using Identity = std::pair<u64, Fingerprint>;  // with its address, which a forked child shares
  struct Seen {
    jit::Sighting sighting;
    Identity identity;
    u64 round = 0;  // the last in which it was there
  };

  void watch(const std::stop_token& stop);
  void update_processes();
  void look_at(pid_t pid);
  void look_at(pid_t pid, const io::File& memory, u64 start, u64 text);
  std::filesystem::path copy(const io::File& memory, u64 start);
  void add_hints(pid_t pid);
  void close(const Seen& seen) const;

  Plan plan_;
  // Only the thread has these until it has ended.
  std::vector<pid_t> processes_;
  std::string newest_pid_;
  u64 round_ = 0;
  std::map<std::pair<pid_t, u64>, Seen> seen_;       // by process and address
  std::map<Identity, std::filesystem::path> files_;  // A path is empty if there is no copy.
  std::set<pid_t> hinted_;
  u64 bytes_copied_ = 0;
  guests::Options hints_;

  std::jthread thread_;
};

}  // namespace jitinject::launch
