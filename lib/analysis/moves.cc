#include "analysis/moves.h"

#include <cmath>

namespace jitinject::analysis {
namespace {

// Every pair of these is looked at, so only the largest changes take part.
constexpr size_t kMostChanges = 300;
// Two changes are alike if the smaller is this part of the larger.
constexpr double kAlike = 0.75;
constexpr u32 kAnyOther = UINT32_MAX;

bool came(const PairedFunction& function) { return !function.in_base; }
bool went(const PairedFunction& function) { return !function.in_next; }

// Compilers number the lambdas, closures, proxies and state machines that they generate, and mark
// them with a character that the author's names do not have. Empty for any other name.
std::string without_generated_numbers(std::string name) {
  const bool is_generated =
      name.find_first_of("$#@<{|") != std::string::npos || name.find("'-") != std::string::npos;
  const size_t digits = std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return is_generated && digits > 0 ? name : "";
}

// What tells of a function that changed where it has come from or gone to.
struct Suspect {
  u32 number = 0;
  double change = 0;    // its size, whichever way it goes
  double of_waits = 0;  // the part of that which is waiting
  std::string stem;
  // The last function before it in its file that both sides have, counted from 1. Nothing without
  // lines.
  std::optional<u32> after;
  std::map<u32, double> callers;  // each direct one's share of its cost
  u32 code_hash = 0;              // only if no other function of its side has it
};

// One side of the comparison, and the functions that have more on it than on the other.
class Side {
 public:
  using Sighted = std::optional<PairedFunction::Sighting> PairedFunction::*;

  Side(const PairedRuns& paired, Sighted sighting, double Sides::* amount)
      : paired_(paired), sighting_(sighting), amount_(amount) {
    for (u32 number = 0; number < paired.functions.size(); ++number) {
      const PairedFunction& function = paired.functions[number];
      const auto& seen = function.*sighting;
      if (!seen) continue;
      ++hash_counts_[seen->code_hash];
      if (!came(function) && !went(function) && seen->line != 0)
        survivors_[{function.file, seen->line}] = number;
    }
  }

  // A change counts if it is twice what sampling explains. `speed` is how much of its running time
  // a function would have on the other side if only the machine had changed.
  std::vector<Suspect> suspects(double speed) const {
    const auto excess = [&](const Sides& sides) {
      return (2 * sides.*amount_) - sides.base - sides.next;
    };
    std::vector<Suspect> found;
    for (u32 number = 0; number < paired_.functions.size(); ++number) {
      const PairedFunction& function = paired_.functions[number];
      double change = excess(function.cost);
      if (!came(function) && !went(function))
        change -= (function.cost.*amount_ - function.waiting.*amount_) * (1 - speed);
      if (function.costs && change > 2 * std::hypot(sampling_error(function.costs->running),
                                                    sampling_error(function.costs->waiting)))
        found.push_back({number, change, std::clamp(excess(function.waiting), 0.0, change)});
    }
    std::ranges::stable_sort(found, std::greater{}, &Suspect::change);
    found.resize(std::min(found.size(), kMostChanges));
    for (Suspect& suspect : found) describe(suspect);
    return found;
  }

 private:
  void describe(Suspect& suspect) const {
    const PairedFunction& function = paired_.functions[suspect.number];
    const auto [name, line, code_hash] = (function.*sighting_).value_or(PairedFunction::Sighting{});
    suspect.stem = without_generated_numbers(name);
    if (code_hash != 0 && hash_counts_.at(code_hash) == 1) suspect.code_hash = code_hash;
    if (line != 0) {
      const auto later = survivors_.upper_bound({function.file, line});
      const bool is_first =
          later == survivors_.begin() || std::prev(later)->first.first != function.file;
      suspect.after = is_first ? 0 : 1 + std::prev(later)->second;
    }
    for (auto call = paired_.calls.lower_bound({suspect.number, 0});
         call != paired_.calls.end() && call->first.first == suspect.number; ++call) {
      // The caller may have been renamed too.
      const PairedFunction& caller = paired_.functions[call->first.second];
      suspect.callers[came(caller) || went(caller) ? kAnyOther : call->first.second] +=
          call->second.direct.*amount_ / function.cost.*amount_;
    }
  }

  const PairedRuns& paired_;
  Sighted sighting_;
  double Sides::* amount_;
  std::map<u32, size_t> hash_counts_;
  std::map<std::pair<u32, u32>, u32> survivors_;  // by file and line
};

bool share_callers(const Suspect& a, const Suspect& b) {
  double shared = 0;
  for (const auto& [caller, share] : a.callers) {
    if (const auto found = b.callers.find(caller); found != b.callers.end())
      shared += std::min(share, found->second);
  }
  return shared >= 0.5;
}

// A way by which work may have gone from one function to another.
struct Link {
  enum Evidence : u8 { kCode, kNumber, kPlace, kCall, kCallers, kAmount };  // the strongest first

  Evidence evidence;
  double most;          // that can have gone this way
  double likeness = 0;  // of the two changes, from 0 to 1
  size_t from = 0;
  size_t to = 0;
};

std::optional<Link> link_between(const Suspect& from, const Suspect& to, const PairedRuns& paired) {
  constexpr double kRemnant = 0.2;
  const PairedFunction& source = paired.functions[from.number];
  const PairedFunction& target = paired.functions[to.number];
  // Running does not turn into waiting by moving.
  const double waits = std::min({from.of_waits, to.of_waits, from.change, to.change});
  const double most =
      waits + std::max(0.0, std::min(from.change - from.of_waits, to.change - to.of_waits));
  const bool is_same_file = source.file == target.file;
  const bool is_same_place = is_same_file && from.after && from.after == to.after;
  const bool is_replaced = went(source) && came(target);
  if (from.code_hash != 0 && from.code_hash == to.code_hash) return Link{Link::kCode, most};
  if (is_same_file && !from.stem.empty() && from.stem == to.stem) return Link{Link::kNumber, most};
  const bool is_alike = most > kAlike * std::max(from.change, to.change);
  // Without lines, the callers stand in for the place.
  const bool seems_same_place = is_same_file && !from.after && is_alike && share_callers(from, to);
  if (is_replaced && (is_same_place || seems_same_place)) return Link{Link::kPlace, most};

  // A callee was inlined into its caller, or has come out of it.
  const auto growth_of_call = [&](const Suspect& callee, const Suspect& caller) {
    const auto found = paired.calls.find({callee.number, caller.number});
    return found == paired.calls.end() ? 0 : found->second.all.growth();
  };
  if (const double by_call = std::max(-growth_of_call(from, to), growth_of_call(to, from));
      by_call > 0)
    return Link{Link::kCall, std::min(most, by_call)};

  // Two functions that both sides have are not related just because one function calls both.
  const bool is_split_or_merged = (went(source) || came(target)) && is_same_place && is_alike;
  // A JIT may inline one callee in place of another. Either still runs until it is compiled.
  const bool is_swapped = source.cost.next < kRemnant * source.cost.base &&
                          target.cost.base < kRemnant * target.cost.next;
  if ((is_split_or_merged || (is_replaced && is_same_file) || (is_swapped && is_alike)) &&
      share_callers(from, to))
    return Link{Link::kCallers, most};
  if (is_replaced && is_same_file && from.callers.empty() && to.callers.empty())
    return Link{Link::kAmount, most};
  return std::nullopt;
}

// Work that has moved shows up elsewhere. If most of a loss does not, it was a gain, and must not
// pay for a regression in a related function.
void drop_gains(std::span<const Suspect> shrunk, std::vector<Link>& links) {
  std::vector<double> reachable(shrunk.size());
  for (const Link& link : links) reachable[link.from] += link.most;
  std::erase_if(links, [&](const Link& link) {
    const double least = link.evidence == Link::kAmount ? kAlike : 0.5;
    return link.evidence > Link::kNumber && reachable[link.from] < least * shrunk[link.from].change;
  });
}

// By amounts alone, any program could have become any other.
bool has_common_ground(const PairedRuns& paired) {
  double kept = 0;
  for (const PairedFunction& function : paired.functions) {
    if (!went(function)) kept += function.cost.base;
  }
  return kept >= kLeastInCommon * paired.total.base;
}

// The best first.
std::vector<Link> links_between(std::span<const Suspect> shrunk, std::span<const Suspect> grown,
                                const PairedRuns& paired) {
  std::vector<Link> links;
  for (size_t from = 0; from < shrunk.size(); ++from) {
    for (size_t to = 0; to < grown.size(); ++to) {
      const auto [less, more] = std::minmax(shrunk[from].change, grown[to].change);
      if (less <= 0) continue;
      if (const std::optional<Link> link = link_between(shrunk[from], grown[to], paired))
        links.push_back({link->evidence, link->most, less / more, from, to});
    }
  }
  if (!has_common_ground(paired))
    std::erase_if(links, [](const Link& link) { return link.evidence == Link::kAmount; });
  drop_gains(shrunk, links);
  std::ranges::stable_sort(
      links, {}, [](const Link& link) { return std::pair(link.evidence, -link.likeness); });
  return links;
}

}  // namespace

std::vector<Move> find_moves(const PairedRuns& paired, double common_factor) {
  std::vector<Suspect> shrunk =
      Side(paired, &PairedFunction::in_base, &Sides::base).suspects(std::min(1.0, common_factor));
  std::vector<Suspect> grown = Side(paired, &PairedFunction::in_next, &Sides::next)
                                   .suspects(std::min(1.0, 1 / common_factor));
  std::vector<Move> moves;
  // Amounts may look alike only once the clearer moves are taken from them.
  for (const Link::Evidence strongest : {Link::kCode, Link::kCallers}) {
    for (const Link& link : links_between(shrunk, grown, paired)) {
      Suspect& from = shrunk[link.from];
      Suspect& to = grown[link.to];
      const double amount = std::min({link.most, from.change, to.change});
      if (link.evidence < strongest || amount <= 0) continue;
      from.change -= amount;
      to.change -= amount;
      moves.push_back({from.number, to.number, amount});
    }
  }
  return moves;
}

}  // namespace jitinject::analysis
