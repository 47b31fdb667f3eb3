#include <map>

#include "base/shared_map.h"
#include "catch.h"
#include "profile/stack_tally.h"

namespace jitinject::profile {
namespace {

struct Sample {
  std::vector<u32> key;
  Totals totals;
};

std::vector<Sample> random_samples(size_t count) {
  Dice dice(1);
  std::vector<Sample> samples(count);
  for (auto& [key, totals] : samples) {
    key.resize(1 + dice.below(8));
    for (u32& word : key) word = dice.below(4);
    totals = {1, dice.below(1000), dice.below(10)};
  }
  return samples;
}

StackTally::Id add_one(StackTally& tally, u32 word, const Totals& totals, u64 position) {
  StackTally::Batch batch;
  batch.begin_stack(1).front() = word;
  batch.end_stack(1, totals, position);
  tally.add(batch);
  return batch.id(0);
}

using Rows = std::vector<std::tuple<std::vector<u32>, u64, u64, u64>>;

Rows rows_of(const StackTable& table) {
  Rows rows;
  rows.reserve(table.size());
  for (u32 id = 0; id < table.size(); ++id) {
    const Totals& totals = table.totals[id];
    rows.emplace_back(std::vector(table.keys[id].begin(), table.keys[id].end()), totals.samples,
                      totals.period, totals.weight);
  }
  return rows;
}

// The rows, and the number of each sample's.
std::pair<Rows, std::vector<u32>> add_in_turn(const std::vector<Sample>& samples) {
  std::map<std::vector<u32>, u32> known;
  Rows rows;
  std::vector<u32> numbers;
  for (const auto& [key, totals] : samples) {
    numbers.push_back(known.try_emplace(key, rows.size()).first->second);
    if (numbers.back() == rows.size()) rows.emplace_back(key, 0, 0, 0);
    auto& [same_key, count, period, weight] = rows[numbers.back()];
    count += totals.samples;
    period += totals.period;
    weight += totals.weight;
  }
  return {rows, numbers};
}

void append(std::span<const Sample> samples, StackTally& tally) {
  tally.append(samples.size(), [&](size_t index, std::vector<u32>& key) {
    key = samples[index].key;
    return samples[index].totals;
  });
}

struct Number {
  u64 value = 0;

  u64 hash() const { return value % 1000; }  // so that whole hashes collide
  bool operator==(const Number&) const = default;
};

}  // namespace

TEST_CASE("a tally that threads fill backwards is the table that one fills in order") {
  constexpr size_t kInBatch = 100;
  const std::vector<Sample> samples = random_samples(60'000);
  const auto [expected, expected_numbers] = add_in_turn(samples);
  REQUIRE(expected.size() > 2 * kBlockSize);

  StackTally::Ordered ordered;
  std::vector<u32> numbers(samples.size());
  with_threads(4, [&] {
    StackTally tally;
    parallel_for(samples.size() / kInBatch, [&](size_t index) {
      const size_t first = samples.size() - ((index + 1) * kInBatch);
      StackTally::Batch batch;
      for (size_t at = first; at < first + kInBatch; ++at) {
        std::ranges::copy(samples[at].key, batch.begin_stack(20).begin());
        batch.end_stack(samples[at].key.size(), samples[at].totals, at);
      }
      tally.add(batch);
      for (size_t row = 0; row < kInBatch; ++row) numbers[first + row] = batch.id(row);
    });
    ordered = std::move(tally).in_order();
  });
  for (u32& number : numbers) number = ordered.numbers[number];
  CHECK(numbers == expected_numbers);
  CHECK((rows_of(ordered.stacks) == expected));
}

TEST_CASE("appended stacks keep their order, and so do their new owners") {
  std::vector<Sample> samples = random_samples(60'000);
  Rows expected = add_in_turn(samples).first;
  StackTable table;
  with_threads(4, [&] {
    StackTally tally;
    append(std::span(samples).first(25'000), tally);
    append(std::span(samples).subspan(25'000), tally);
    table = std::move(tally).in_order().stacks;
  });
  REQUIRE((rows_of(table) == expected));

  const auto group_of = [](Words key) { return (u64{key.front()} << 40) + key.size(); };
  std::map<u64, u32> owners;
  for (auto& [key, count, period, weight] : expected)
    key.front() = owners.try_emplace(group_of(key), owners.size()).first->second;
  u32 next_owner = 0;
  with_threads(4, [&] {
    table.replace_owners([&](u32 stack) { return group_of(table.keys[stack]); },
                         [&](u64 /*group*/) { return next_owner++; });
  });
  CHECK((rows_of(table) == expected));
}

TEST_CASE("what is withdrawn from a tally leaves no trace, even in a period that had saturated") {
  const Totals huge{1, UINT64_MAX - 5, 3};
  StackTally tally;
  tally.withdraw(add_one(tally, 7, huge, 0), huge);
  add_one(tally, 8, {1, 10, 1}, 1);
  tally.withdraw(add_one(tally, 8, huge, 2), huge);
  add_one(tally, 9, huge, 3);
  add_one(tally, 9, huge, 4);
  const Rows expected{{{8}, 1, 10, 1}, {{9}, 2, UINT64_MAX, 6}};
  const StackTable left = std::move(tally).in_order().stacks;
  CHECK((rows_of(left) == expected));
}

TEST_CASE("threads that bring the same values at once get the same numbers") {
  constexpr size_t kValues = 10'000;
  std::vector<std::vector<u32>> numbers(4);
  std::vector<Number> all;
  with_threads(numbers.size(), [&] {
    SharedNumbering<Number> numbering(16);
    parallel_for(numbers.size(), [&](size_t task) {
      for (u64 value = 0; value < kValues; ++value) numbers[task].push_back(numbering.add({value}));
    });
    all = numbering.all();
  });
  CHECK(std::ranges::count(numbers, numbers.front()) == 4);
  size_t right = 0;
  for (u64 value = 0; value < kValues; ++value) right += all[numbers[0][value]].value == value;
  CHECK(right == kValues);
}

}  // namespace jitinject::profile
