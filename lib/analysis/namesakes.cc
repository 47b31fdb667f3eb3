#include "analysis/namesakes.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

namespace jitinject::analysis {
namespace {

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
// scorer_of() gives, for an earlier function, what scores the later ones.
Pairs align(const Namesakes& earlier, const Namesakes& later, const auto& scorer_of) {
  std::vector best(earlier.size() + 1, std::vector<double>(later.size() + 1));
  for (size_t i = 0; i < earlier.size(); ++i) {
    const auto score_of = scorer_of(*earlier[i]);
    for (size_t j = 0; j < later.size(); ++j) {
      best[i + 1][j + 1] =
          std::max({best[i][j + 1], best[i + 1][j], best[i][j] + score_of(*later[j])});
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

Pairs align_by_lines(const Namesakes& earlier, const Namesakes& later, const Shifts& shifts) {
  const i64 most_common = most_common_shift(earlier, later);
  return align(earlier, later, [&](const Candidate& a) {
    return [&a, likely = likely_shifts(a, shifts, most_common)](const Candidate& b) {
      return score(a, b, likely);
    };
  });
}

// The hot functions decide, so that those which only one run has sampled push none aside.
Pairs align_by_shares(const Namesakes& earlier, const Namesakes& later) {
  return align(earlier, later, [](const Candidate& a) {
    return [&a](const Candidate& b) {
      const auto [less, more] = std::minmax(a.share, b.share);
      return more > 0 ? less * less / more : 0;
    };
  });
}

Pairs same_positions(const Namesakes& earlier, const Namesakes& later) {
  std::map<std::pair<u32, u32>, const Candidate*> by_position;
  for (const Candidate* each : earlier)
    by_position.emplace(std::pair(each->function.line, each->function.column), each);
  Pairs pairs;
  for (const Candidate* each : later) {
    if (const auto found = by_position.extract({each->function.line, each->function.column}))
      pairs.emplace_back(found.mapped(), each);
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

// Those whose key is no other's on either side. key_of() gives 0 where it knows nothing.
Pairs same_keys(const Namesakes& earlier, const Namesakes& later, const auto& key_of) {
  std::map<u64, std::pair<Namesakes, Namesakes>> by_key;
  for (const Candidate* each : earlier) by_key[key_of(*each)].first.push_back(each);
  for (const Candidate* each : later) by_key[key_of(*each)].second.push_back(each);
  Pairs pairs;
  for (const auto& [key, sides] : by_key) {
    if (key != 0 && sides.first.size() == 1 && sides.second.size() == 1)
      pairs.emplace_back(sides.first.front(), sides.second.front());
  }
  return pairs;
}

u32 hash_of_steady_code(const Candidate& each) { return each.code.size ? each.code.hash : 0; }
// Code that calls a function which has moved has another hash, but the same size.
u32 size_of_code(const Candidate& each) { return each.code.size; }
u32 index_of(const Candidate& each) { return each.function.index.value_or(0); }

// An index has probably moved as far as that of the paired function before it, or after it.
Pairs shifted_indices(const Namesakes& earlier, const Namesakes& later, const Pairs& known) {
  Shifts shifts;
  for (const auto& [a, b] : known) shifts.emplace(index_of(*a), i64{index_of(*b)} - index_of(*a));
  if (shifts.empty()) shifts[0] = 0;
  std::multimap<i64, const Candidate*> by_index;  // Several modules can have one index.
  for (const Candidate* each : later) by_index.emplace(index_of(*each), each);
  Pairs pairs;
  for (const Candidate* each : earlier) {
    const auto after = shifts.upper_bound(index_of(*each));
    for (const auto neighbour : {after == shifts.begin() ? after : std::prev(after),
                                 after == shifts.end() ? std::prev(after) : after}) {
      const auto [first, end] = by_index.equal_range(index_of(*each) + neighbour->second);
      if (first == end) continue;
      pairs.emplace_back(each, by_index.extract(first).mapped());
      break;
    }
  }
  return pairs;
}

// The functions that are still to be paired, the largest first, and the pairs so far.
struct Unpaired {
  Unpaired(Namesakes its_earlier, Namesakes its_later)
      : earlier(std::move(its_earlier)), later(std::move(its_later)) {
    for (Namesakes* side : {&earlier, &later})
      std::ranges::stable_sort(*side, std::greater{}, &Candidate::share);
  }

  void settle(const Pairs& more) {
    std::set<const Candidate*> settled;
    for (const auto& [a, b] : more) settled.insert({a, b});
    for (Namesakes* side : {&earlier, &later})
      std::erase_if(*side, [&](const Candidate* each) { return settled.contains(each); });
    pairs.insert(pairs.end(), more.begin(), more.end());
  }

  Namesakes earlier;
  Namesakes later;
  Pairs pairs;
};

}  // namespace

Pairs pair_namesakes(Namesakes earlier, Namesakes later, const Shifts& shifts) {
  Unpaired rest(std::move(earlier), std::move(later));
  rest.settle(
      align_by_lines(largest_with_lines(rest.earlier), largest_with_lines(rest.later), shifts));
  rest.settle(same_variants(rest.earlier, rest.later));
  rest.settle(same_keys(rest.earlier, rest.later, hash_of_steady_code));
  rest.settle(same_keys(rest.earlier, rest.later, size_of_code));
  // The rest have changed places or been edited. Pairing them by size raises the fewest alarms.
  for (size_t i = 0; i < std::min(rest.earlier.size(), rest.later.size()); ++i)
    rest.pairs.emplace_back(rest.earlier[i], rest.later[i]);
  return rest.pairs;
}

Pairs pair_minified(Namesakes earlier, Namesakes later) {
  Unpaired rest(std::move(earlier), std::move(later));
  rest.settle(same_positions(rest.earlier, rest.later));
  rest.settle(align_by_shares(largest_with_lines(rest.earlier), largest_with_lines(rest.later)));
  return rest.pairs;
}

Pairs pair_indexed(Namesakes earlier, Namesakes later) {
  Unpaired rest(std::move(earlier), std::move(later));
  for (const auto fact : {&KnownCode::hash, &KnownCode::size}) {
    rest.settle(same_keys(rest.earlier, rest.later, [&](const Candidate& each) {
      return each.code.*fact ? (u64{index_of(each)} << 32) | each.code.*fact : 0;
    }));
    rest.settle(same_keys(rest.earlier, rest.later,
                          [&](const Candidate& each) { return each.code.*fact; }));
  }
  rest.settle(shifted_indices(rest.earlier, rest.later, rest.pairs));
  return rest.pairs;
}

}  // namespace jitinject::analysis
