#include "analysis/peers.h"

#include <algorithm>
#include <cmath>

namespace jitinject::analysis {
namespace {

// The part of the votes that may be below the first guess at the machine's speed.
constexpr double kLowVotes = 0.3;

bool is_near(const Amounts& amounts, double ratio) {
  return std::abs(std::log(ratio_of(amounts) / ratio)) <=
         kPeerTolerance + (2.5 * std::sqrt(ratio_variance(amounts)));
}

}  // namespace

// Each function that is large enough votes, and the small ones do so together. Votes go by size, so
// that start-up code cannot outvote the hot functions. A slower machine slows them all, so the
// first guess is low among them. Those that have shrunk say nothing about that, unless all have.
Peers find_peers(std::span<const Amounts> functions, size_t without) {
  struct Voter {
    Amounts sum;
    std::vector<size_t> members;
  };
  Amounts none;
  if (!functions.empty()) add_to(none, functions.front(), 0);
  std::vector<Voter> voters{{none, {}}};
  for (size_t i = 0; i < functions.size(); ++i) {
    if (i == without) continue;
    const Amounts& function = functions[i];
    const bool is_small =
        samples_in(sum_of(function.base)) + samples_in(sum_of(function.next)) < 3 * kFewestForRatio;
    Voter& voter = is_small ? voters.front() : voters.emplace_back();
    add_to(voter.sum, function);
    voter.members.push_back(i);
  }
  std::erase_if(voters, [](const Voter& voter) { return !has_ratio(voter.sum); });
  std::ranges::stable_sort(voters, {}, [](const Voter& voter) { return ratio_of(voter.sum); });

  Peers peers{none, std::vector<bool>(functions.size())};
  if (voters.empty()) return peers;
  const auto has_shrunk = [](const Voter& voter) {
    return !is_near(voter.sum, 1) && ratio_of(voter.sum) < 1;
  };
  auto guess = std::ranges::all_of(voters, has_shrunk)
                   ? voters.begin()
                   : std::ranges::find_if_not(voters, has_shrunk);
  double weight = 0;
  for (auto voter = guess; voter != voters.end(); ++voter) weight += mean_of(voter->sum.base);
  for (weight *= kLowVotes; weight > mean_of(guess->sum.base); ++guess)
    weight -= mean_of(guess->sum.base);
  double factor = ratio_of(guess->sum);
  for (int round = 0; round < 2; ++round) {
    peers = {none, std::vector<bool>(functions.size())};
    for (const Voter& voter : voters) {
      if (!is_near(voter.sum, factor)) continue;
      add_to(peers.sum, voter.sum);
      for (const size_t member : voter.members) peers.members[member] = true;
    }
    if (has_ratio(peers.sum)) factor = ratio_of(peers.sum);
  }
  return peers;
}

}  // namespace jitinject::analysis
