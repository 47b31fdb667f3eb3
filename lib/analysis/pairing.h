// Finds the same function in several runs, though its folder, line and address differ.
#pragma once

#include <map>
#include <span>

#include "base/function.h"

namespace jitinject::analysis {

// A function's machine code. What is not known is 0.
struct KnownCode {
  u32 hash = 0;  // of any of its compilations that has one
  u32 size = 0;  // only of a WebAssembly guest, whose code is the same in each run
};

// A function of one run, which may be the same as one of another.
struct Candidate {
  Function function;
  double share = 0;  // of its run
  KnownCode code;
};

class Pairing {
 public:
  // Gives each function of a run its number: that of the same function in an earlier run, or the
  // next free one.
  std::vector<u32> add_run(std::span<const Candidate> run);

  // As it was last seen.
  const Function& operator[](u32 number) const { return known_[number].function; }
  // A number that stays with the function's file when that is moved or renamed.
  u32 file_of(u32 number) const { return files_[number]; }
  u32 size() const { return known_.size(); }

 private:
  // The known functions that have the name of one in the run. Looking only at those keeps the time
  // for a run from growing with the number of runs.
  std::vector<u32> known_namesakes(std::span<const Candidate> run) const;
  // Gives the known files the paths that they have in this run.
  void follow_files(std::span<const u32> earlier, std::span<const Candidate> run);
  void remember(std::span<const Candidate> run, std::span<u32> numbers);

  std::vector<Candidate> known_;
  std::vector<u32> files_;          // of each of those
  std::vector<std::string> paths_;  // of each file, in the latest run that had it
  std::map<std::string, std::vector<u32>, std::less<>> by_name_;
};

}  // namespace jitinject::analysis
