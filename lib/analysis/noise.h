// Tells a change from noise. docs/hot.md gives the method.
#pragma once

#include "analysis/peers.h"

namespace jitinject::analysis {

struct Growth {
  double amount = 0;  // of the mean
  double noise = 0;   // what chance alone could have added or taken

  bool exceeds(double limit) const { return amount > limit && amount > noise; }
};

struct Judgement {
  Growth plain;
  Growth own;  // with the change in the machine's speed taken out
  bool knows_speed = false;

  void add(const Growth& independent);
};

// The standard error of the growth, from sampling alone.
double sampling_error(const Amounts& amounts);
// Whether there are enough runs to see how they vary.
bool has_spread(const Amounts& amounts);
// These two go by the amounts' own spread, and never by the machine's speed. `share` is the
// function's part of the total.
Growth growth_of_total(const Amounts& totals);
Growth growth_of_waits(const Amounts& waits, double share);

// Judges the functions' running time.
class NoiseModel {
 public:
  // All have as many runs, at least one on each side.
  explicit NoiseModel(std::span<const Amounts> functions);

  Judgement judge(size_t function) const;
  // How much longer the functions that changed alike take now: 1 if too few did to tell.
  double common_factor() const;
  // Whether several functions have changed alike.
  bool knows_speed() const;
  // The growth of all functions together that sampling alone could hide.
  double noise_of_total() const;
  // The noise of a function that is new, and takes this much.
  double noise_of_newcomer(double value) const;

 private:
  Amounts peers_of(size_t function) const;
  Growth growth_of(const Amounts& function, const Amounts& peers, bool against_peers) const;

  std::span<const Amounts> functions_;
  Amounts all_;
  Peers peers_;
  double usual_spread_ = 0;  // The median excess variance, over the square of the mean.
};

}  // namespace jitinject::analysis
