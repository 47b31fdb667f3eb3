#include "analysis/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jitinject::analysis {
namespace {

// The chance that noise alone makes any function grow, of which each function has its share. The
// total has as much again.
constexpr double kFalseAlarms = 0.002;
// In each run. With fewer, sampling error hides how steady a function is.
constexpr double kFewestForSpread = 100;
// The most that is put down to not knowing the machine's speed. Without a limit, a benchmark that
// is all one function could never fail.
constexpr double kMostForSpeed = 0.15;
// Sampling error would hide a smaller spread between runs, and no real program is steadier.
constexpr double kLeastSpread = 0.025;
// A function whose work has all moved away has no share left, and no margin would do for it.
constexpr double kLeastShare = 1e-6;

double squared(double x) { return x * x; }
// What a standard normal variable exceeds with this chance.
double normal_quantile(double chance) {
  double low = 0;
  double high = 16;
  for (int step = 0; step < 14; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) / 2 > chance ? low : high) = middle;
  }
  return high;
}

// The same for Student's t, by Wallace's approximation of 1959.
double student_quantile(double normal, double degrees) {
  const double scaled = normal * ((8 * degrees) + 3) / ((8 * degrees) + 1);
  return std::sqrt(degrees * std::expm1(squared(scaled) / degrees));
}

// A function's variance is not estimated from its own runs alone, so it counts as known from twice
// as many. With under four degrees, Student's t would make a second run worse than none.
double with_borrowed(double degrees) { return std::max(4.0, 2 * degrees); }

// Of the difference of the means. The counts seen may be low by chance, so it is at least what it
// would be if nothing had changed.
double sampling_variance(const Amounts& function, const Amounts& all, double factor) {
  const auto per_sample = [](Amount sum) { return sum.value > 0 ? sum.variance / sum.value : 0; };
  const Amount base = sum_of(function.base);
  const Amount next = sum_of(function.next);
  const double seen = (base.variance / squared(count_of(function.base))) +
                      (next.variance / squared(count_of(function.next) * factor));

  // Where one side has no sample, the whole profiles tell how much more one would weigh.
  const double heavier = per_sample(sum_of(all.next)) / per_sample(sum_of(all.base));
  const double base_step = base.value > 0 ? per_sample(base) : per_sample(next) / heavier;
  const double next_step = next.value > 0 ? per_sample(next) : per_sample(base) * heavier;
  const double base_part = base_step / count_of(function.base);
  const double next_part = next_step / count_of(function.next) / factor;
  const double if_unchanged = (samples_in(base) + samples_in(next)) * base_part * next_part;
  return std::isfinite(if_unchanged) ? std::max(seen, if_unchanged) : seen;
}

double squares_about_mean(std::span<const Amount> runs) {
  const double mean = mean_of(runs);
  double squares = 0;
  for (const Amount& run : runs) squares += squared(run.value - mean);
  return squares;
}

// How much more the runs of one side differ than sampling explains, as a sum of squares.
double excess_spread(std::span<const Amount> runs) {
  return squares_about_mean(runs) - (sum_of(runs).variance * (1 - (1 / count_of(runs))));
}

// A run in which the peers were slow too counts as if they had not been.
std::vector<Amount> evened_out(std::vector<Amount> runs, std::span<const Amount> peers) {
  if (std::ranges::any_of(peers, [](Amount run) { return samples_in(run) < kFewestForRatio; }))
    return runs;
  const double mean_of_peers = mean_of(peers);
  for (size_t i = 0; i < runs.size(); ++i) {
    const double scale = mean_of_peers / peers[i].value;
    runs[i] = {
        runs[i].value * scale,
        (runs[i].variance + (squared(runs[i].value) / samples_in(peers[i]))) * squared(scale)};
  }
  return runs;
}

double degrees_of(const Amounts& amounts) {
  return count_of(amounts.base) + count_of(amounts.next) - 2;
}

// The variance of one run beyond sampling error. By chance it can be negative. A busy neighbour on
// the core hardly slows some code, and evening that out would only add to its spread.
double excess_variance(const Amounts& function, const Amounts& peers, double factor) {
  const auto of_sides = [&](std::span<const Amount> base, std::span<const Amount> next) {
    return (excess_spread(base) + (excess_spread(next) / squared(factor))) / degrees_of(function);
  };
  return std::min(
      of_sides(function.base, function.next),
      of_sides(evened_out(function.base, peers.base), evened_out(function.next, peers.next)));
}

// A function varies in proportion to its size, so one that has grown varies more than it would if
// it had not. Dividing by this makes the test one of logarithms. It is at most that for tenfold
// growth.
double overstatement(double base, double next) {
  if (next <= base * (1 + kPeerTolerance)) return 1;
  const double ratio = next / std::max(base, next / 10);
  return ratio * std::log(ratio) / (ratio - 1);
}

// The larger of what sampling explains and what the runs show, which includes that.
Growth growth_by_itself(const Amounts& amounts, double chance, double degrees) {
  const double normal = normal_quantile(chance);
  double noise = normal * sampling_error(amounts);
  if (has_spread(amounts)) {
    const double squares = squares_about_mean(amounts.base) + squares_about_mean(amounts.next);
    const double variance = squares / degrees_of(amounts) *
                            ((1 / count_of(amounts.base)) + (1 / count_of(amounts.next)));
    noise = std::max(noise, student_quantile(normal, degrees) * std::sqrt(variance));
  }
  return {mean_of(amounts.next) - mean_of(amounts.base), noise};
}

}  // namespace

double sampling_error(const Amounts& amounts) {
  return std::sqrt((sum_of(amounts.base).variance / squared(count_of(amounts.base))) +
                   (sum_of(amounts.next).variance / squared(count_of(amounts.next))));
}

bool has_spread(const Amounts& amounts) { return degrees_of(amounts) >= 2; }

Growth growth_of_total(const Amounts& totals) {
  return growth_by_itself(totals, kFalseAlarms, degrees_of(totals));
}

Growth growth_of_waits(const Amounts& waits, double share) {
  return growth_by_itself(waits, kFalseAlarms * share, with_borrowed(degrees_of(waits)));
}

void Judgement::add(const Growth& independent) {
  for (Growth* each : {&plain, &own})
    *each = {each->amount + independent.amount, std::hypot(each->noise, independent.noise)};
}

NoiseModel::NoiseModel(std::span<const Amounts> functions) : functions_(functions) {
  for (const Amounts& function : functions) add_to(all_, function);
  peers_ = find_peers(functions);
  if (degrees_of(all_) == 0) return;

  std::vector<double> spreads;
  for (size_t i = 0; i < functions.size(); ++i) {
    const Amounts& function = functions[i];
    if (!has_ratio(function) ||
        samples_in(sum_of(function.base)) < kFewestForSpread * count_of(function.base))
      continue;
    spreads.push_back(excess_variance(function, peers_of(i), ratio_of(function)) /
                      squared(mean_of(function.base)));
  }
  std::ranges::sort(spreads);
  usual_spread_ = squared(kLeastSpread);
  if (spreads.empty()) return;
  // Most variances from a few runs come out too low. This is Wilson and Hilferty's figure for how
  // low. Choosing whether to even the runs out has cost a degree.
  const double median_over_mean = std::pow(1 - (2 / (9 * std::max(1.0, degrees_of(all_) - 1))), 3);
  usual_spread_ = std::max(usual_spread_, spreads[(spreads.size() - 1) / 2] / median_over_mean);
}

Growth NoiseModel::growth_of(const Amounts& function, const Amounts& peers,
                             bool against_peers) const {
  const double factor = against_peers ? ratio_of(peers) : 1;
  const double base = mean_of(function.base);
  const double next = mean_of(function.next) / factor;
  const double share = (base + mean_of(function.next)) / (mean_of(all_.base) + mean_of(all_.next));
  const double normal = normal_quantile(kFalseAlarms * std::max(share, kLeastShare));

  double noise_squared = squared(normal) * sampling_variance(function, all_, factor);
  if (against_peers) {
    noise_squared += squared((base + next) / 2) *
                     std::min(squared(normal) * ratio_variance(peers), squared(kMostForSpeed));
  }
  if (const double degrees = degrees_of(function); degrees > 0) {
    // A few runs of one function may agree by luck. The other functions show what is usual.
    const double usual = usual_spread_ * squared((base + next) / 2);
    const double unusual =
        std::max(0.0, excess_variance(function, peers, factor * overstatement(base, next)) - usual);
    const double student = student_quantile(normal, with_borrowed(degrees));
    noise_squared += ((squared(normal) * usual) + (squared(student) * unusual)) *
                     ((1 / count_of(function.base)) + (1 / count_of(function.next)));
  } else if (against_peers && factor > 1 + kPeerTolerance) {
    // What slows a machine slows some functions about twice as much as others.
    noise_squared += squared((base + next) / 2 * (1 - (1 / factor)));
  }
  return {next - base, std::sqrt(noise_squared)};
}

Amounts NoiseModel::peers_of(size_t function) const {
  Amounts peers = peers_.sum;
  if (peers_.members[function]) {
    add_to(peers, functions_[function], -1);
    const bool is_large = has_ratio(functions_[function]);
    if (is_large && !has_ratio(peers)) peers = find_peers(functions_, function).sum;
  }
  return peers;
}

Judgement NoiseModel::judge(size_t function) const {
  const Amounts peers = peers_of(function);
  const Growth plain = growth_of(functions_[function], peers, false);
  if (!has_ratio(peers)) return {plain, plain, false};
  return {plain, growth_of(functions_[function], peers, true), true};
}

bool NoiseModel::knows_speed() const {
  size_t count = 0;
  for (size_t i = 0; i < functions_.size(); ++i)
    count += peers_.members[i] && mean_of(functions_[i].base) > 0;
  return count > 1 && has_ratio(peers_.sum);
}

double NoiseModel::common_factor() const {
  if (!knows_speed()) return 1;
  const double factor = ratio_of(peers_.sum);
  const double noise = normal_quantile(kFalseAlarms) * std::sqrt(ratio_variance(peers_.sum));
  return std::abs(std::log(factor)) > std::max(noise, kPeerTolerance) ? factor : 1;
}

double NoiseModel::noise_of_total() const {
  return normal_quantile(kFalseAlarms) * sampling_error(all_);
}

double NoiseModel::noise_of_newcomer(double value) const {
  const Amount whole = sum_of(all_.next);
  const Amount each{value, whole.value > 0 ? value * whole.variance / whole.value : 0};
  const Amounts newcomer{std::vector<Amount>(all_.base.size()),
                         std::vector(all_.next.size(), each)};
  return growth_of(newcomer, all_, false).noise;
}

}  // namespace jitinject::analysis
