#include "catch.h"
#include "model/code_index.h"

namespace jitinject::model {
namespace {

constexpr u32 kNone = UINT32_MAX;

std::vector<Span> random_spans(Dice& dice, u64 space) {
  std::vector<Span> spans(1 + dice.below(120));
  for (u32 item = 0; item < spans.size(); ++item) {
    const u64 size = 1 + dice.below(dice.below(20) == 0 ? space / 2 : 12);
    spans[item] = {Range::sized(dice.below(space), size), 1 + dice.below(60), item};
  }
  return spans;
}

SpanIndex index_of(const std::vector<Span>& spans) {
  BigArray<Span> copy(spans.size());
  std::ranges::copy(spans, copy.begin());
  return SpanIndex(std::move(copy));
}

void add(CodeIndex& index, ProcessId owner, CodeIndex::Origin origin,
         const std::vector<Span>& spans) {
  index.add({&owner, 1}, origin, {.index = index_of(spans)});
}

// The items of the newest span up to `time`, and of the first after it.
std::pair<u32, u32> brute_force(const std::vector<Span>& spans, u64 address, u64 time) {
  u32 current = kNone;
  u32 next = kNone;
  for (const Span& span : spans) {
    if (!span.range.contains(address)) continue;
    if (span.time <= time && (current == kNone || span.time >= spans[current].time))
      current = span.item;
    if (span.time > time && (next == kNone || span.time < spans[next].time)) next = span.item;
  }
  return {current, next};
}

u32 item_of(const Span* span) { return span ? span->item : kNone; }

u64 pick(Dice& dice, Range range, u64 limit) {
  return range.begin + dice.below(std::min(range.size(), limit));
}

}  // namespace

TEST_CASE("the span index agrees with brute force under address reuse") {
  for (u64 seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    const u64 space = u64{16} << dice.below(8);
    const std::vector<Span> spans = random_spans(dice, space);
    const SpanIndex index = index_of(spans);
    for (int query = 0; query < 100; ++query) {
      const u64 address = dice.below(2 * space);
      const u64 time = dice.below(64);
      const Cover cover = index.find(address, time);
      const std::pair found(item_of(cover.current), item_of(cover.next));
      CAPTURE(seed, address, time);
      REQUIRE(found == brute_force(spans, address, time));
      // The caches rest on this.
      REQUIRE((cover.addresses.contains(address) && cover.times.contains(time)));
      REQUIRE(found ==
              brute_force(spans, pick(dice, cover.addresses, space), pick(dice, cover.times, 64)));

      const Range range = Range::sized(address, 1 + dice.below(20));
      REQUIRE(index.overlaps(range) == std::ranges::any_of(spans, [&](const Span& span) {
                return span.range.overlaps(range);
              }));
    }
  }
}

TEST_CASE("a child's code agrees with brute force across dumps, grace and maps") {
  constexpr u64 kGrace = 5;
  constexpr u64 kFork = 30;
  constexpr u64 kSpace = 300;
  for (u64 seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    Processes processes;
    processes.fork(2, 1, kFork, {});
    processes.freeze({});
    const std::vector<Span> parent = random_spans(dice, kSpace);
    std::vector<Span> child = random_spans(dice, kSpace);
    std::vector<Span> map = random_spans(dice, kSpace);
    for (Span& span : child) span.time += kFork;
    for (Span& span : map) span.time = 0;
    CodeIndex index(processes, kGrace);
    add(index, 0, CodeIndex::Origin::kJitdump, parent);
    add(index, 1, CodeIndex::Origin::kJitdump, child);
    add(index, 0, CodeIndex::Origin::kPerfMap, map);
    index.freeze();

    // The number of the set, and the item.
    const auto expected = [&](u64 address, u64 time) -> std::pair<size_t, u32> {
      const auto [own, next] = brute_force(child, address, time);
      if (own != kNone) return {1, own};
      if (const u32 inherited = brute_force(parent, address, kFork).first; inherited != kNone)
        return {0, inherited};
      if (next != kNone && child[next].time <= time + kGrace) return {1, next};
      return {2, brute_force(map, address, 0).first};
    };
    for (int query = 0; query < 100; ++query) {
      const u64 address = dice.below(kSpace);
      const u64 time = kFork + dice.below(64);
      Resolution found =
          index.resolve(1, address, time, index.processes().mapping_at(1, address, time));
      const auto [set, item] = expected(address, time);
      CAPTURE(seed, address, time);
      REQUIRE(item_of(found.span) == item);
      REQUIRE((!found.span || found.set == &index.sets()[set]));
      found.times.intersect({kFork, UINT64_MAX});
      REQUIRE(expected(pick(dice, found.addresses, kSpace), pick(dice, found.times, 64)) ==
              std::pair(set, item));
    }
  }
}

}  // namespace jitinject::model
