#include "analysis/namesakes.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

namespace jitinject::analysis {
namespace {

using Pairs = std::vector<std::pair<const Candidate*, const Candidate*>>;

// Aligning takes time and memory for each pair that could be, so only the largest take part.
constexpr size_t kMostAligned = 1000;

i64 shift_between(const Candidate& earlier, const Candidate& later) {
  return i64{later.function.line} - earlier.function.line;
}

// From 0 to 2, by what does not depend on the line.
double likeness(const Candidate& a, const Candidate& b) {
  const double larger = std::max(a.share, b.share);
  return (a.function.column == b.function.column ? 1 : 0) +
         (larger > 0 ? std::min(a.share, b.share) / larger : 1);
}

// Of those with lines, in the order of the file. `by_share` has the largest first.
Namesakes largest_with_lines(const Namesakes& by_share) {
  Namesakes largest;
  for (const Candidate* each : by_share) {
    if (each->function.line != 0 && largest.size() < kMostAligned) largest.push_back(each);
  }
  std::ranges::stable_sort(largest, {}, [](const Candidate* each) {
    return std::pair(each->function.line, each->function.column);
  });
  return largest;
}

i64 most_common_shift(const Namesakes& earlier, const Namesakes& later) {
  std::unordered_map<i64, double> votes;
  std::pair<double, i64> best{0, 0};
  for (const Candidate* a : earlier) {
    for (const Candidate* b : later) {
      const i64 shift = shift_between(*a, *b);
      if (const double sum = votes[shift] += likeness(*a, *b); sum > best.first)
        best = {sum, shift};
    }
  }
  return best.second;
}

// A function has probably moved as far as the one before it, the one after it, or most others.
std::array<i64, 3> likely_shifts(const Candidate& earlier, const Shifts& shifts, i64 most_common) {
  const auto after = shifts.upper_bound(earlier.function.line);
  if (shifts.empty()) return {most_common, most_common, most_common};
  return {most_common, (after == shifts.end() ? std::prev(after) : after)->second,
          (after == shifts.begin() ? after : std::prev(after))->second};
}

double score(const Candidate& a, const Candidate& b, const std::array<i64, 3>& likely) {
  // A neighbour is better evidence than the most common shift, which may have a single vote.
  if (std::count(likely.begin() + 1, likely.end(), shift_between(a, b)))
    return likeness(a, b) + 4.5;
  i64 error = INT64_MAX;
  for (const i64 shift : likely) error = std::min(error, std::abs(shift_between(a, b) - shift));
  return likeness(a, b) + (error == 0 ? 4 : 1 / (1 + (static_cast<double>(error) / 10)));
}

// The best pairs that keep the order of the file, found as a longest common subsequence is.
Pairs align(const Namesakes& earlier, const Namesakes& later, const Shifts& shifts) {
  const i64 most_common = most_common_shift(earlier, later);
  std::vector best(earlier.size() + 1, std::vector<double>(later.size() + 1));
  for (size_t i = 0; i < earlier.size(); ++i) {
    const std::array<i64, 3> likely = likely_shifts(*earlier[i], shifts, most_common);
    for (size_t j = 0; j < later.size(); ++j) {
      best[i + 1][j + 1] = std::max(
          {best[i][j + 1], best[i + 1][j], best[i][j] + score(*earlier[i], *later[j], likely)});
    }
  }
  Pairs pairs;
  for (size_t i = earlier.size(), j = later.size(); i > 0 && j > 0;) {
    if (best[i][j] == best[i - 1][j]) {
      --i;
    } else if (best[i][j] == best[i][j - 1]) {
      --j;
    } else {
      pairs.emplace_back(earlier[--i], later[--j]);
    }
  }
  return pairs;
}

// For code that has no lines, but a hash, an index or an address that has not changed.
Pairs same_variants(const Namesakes& earlier, const Namesakes& later) {
  std::map<std::string_view, const Candidate*> by_variant;
  for (const Candidate* each : earlier) {
    if (!each->function.variant.empty()) by_variant.emplace(each->function.variant, each);
  }
  Pairs pairs;
  for (const Candidate* each : later) {
    if (const auto found = by_variant.extract(each->function.variant))
      pairs.emplace_back(found.mapped(), each);
  }
  return pairs;
}

}  // namespace

Pairs pair_namesakes(Namesakes earlier, Namesakes later, const Shifts& shifts) {
  Pairs pairs;
  const auto settle = [&](const Pairs& more) {
    std::set<const Candidate*> settled;
    for (const auto& [a, b] : more) settled.insert({a, b});
    for (Namesakes* side : {&earlier, &later})
      std::erase_if(*side, [&](const Candidate* each) { return settled.contains(each); });
    pairs.insert(pairs.end(), more.begin(), more.end());
  };
  for (Namesakes* side : {&earlier, &later})
    std::ranges::stable_sort(*side, std::greater{}, &Candidate::share);
  settle(align(largest_with_lines(earlier), largest_with_lines(later), shifts));
  settle(same_variants(earlier, later));
  // The rest have changed places or been edited. Pairing them by size raises the fewest alarms.
  for (size_t i = 0; i < std::min(earlier.size(), later.size()); ++i)
    pairs.emplace_back(earlier[i], later[i]);
  return pairs;
}

}  // namespace jitinject::analysis
