#pragma once

#include <optional>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "base/range.h"

namespace jitinject {

// Parses variable-length records in parallel, although a record's start is known only from the
// previous record's size. The file is cut into zones. Each is first walked from a guessed start; a
// zone whose guess is not where the zone before it ended is walked again. So guesses cost time,
// never correctness.
//
// guess(zone) gives a likely record start within the zone, or nothing. walk(start, zone_end) reads
// the records that start before zone_end, and returns a Part whose `end` is where the next starts.
template <class Part, class Guess, class Walk>
std::vector<Part> walk_zones(Range file, u64 zone_size, const Guess& guess, const Walk& walk) {
  struct Attempt {
    u64 start;
    Part part;
  };
  const auto zone_at = [&](size_t index) {
    const u64 begin = file.begin + (index * zone_size);
    return Range{begin, std::min(file.end, begin + zone_size)};
  };

  std::vector<std::optional<Attempt>> attempts(divide_up(file.size(), zone_size));
  parallel_for(attempts.size(), [&](size_t index) {
    const Range zone = zone_at(index);
    const std::optional<u64> start = index == 0 ? std::optional(zone.begin) : guess(zone);
    try {
      if (start) attempts[index] = Attempt{*start, walk(*start, zone.end)};
    } catch (const Error&) {
      attempts[index].reset();  // If the guess was right, the second walk throws this again.
    }
  });

  std::vector<Part> parts;
  u64 start = file.begin;
  for (size_t index = 0; index < attempts.size(); ++index) {
    const u64 zone_end = zone_at(index).end;
    if (start >= zone_end) continue;
    std::optional<Attempt>& attempt = attempts[index];
    parts.push_back(attempt && attempt->start == start ? std::move(attempt->part)
                                                       : walk(start, zone_end));
    invariant(parts.back().end >= zone_end, "a walk reaches the end of its zone");
    start = parts.back().end;
  }
  return parts;
}

}  // namespace jitinject
