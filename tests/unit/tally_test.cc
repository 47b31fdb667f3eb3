#include <map>

#include "base/shared_numbering.h"
#include "catch.h"
#include "profile/remap.h"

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
    const Totals& totals = table.totals(StackId{id});
    const Words key = table.key(StackId{id}).words;
    rows.emplace_back(std::vector(key.begin(), key.end()), totals.samples, totals.period,
                      totals.weight);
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

TEST_CASE("appended stacks keep their order") {
  const std::vector<Sample> samples = random_samples(60'000);
  const Rows expected = add_in_turn(samples).first;
  StackTable table;
  with_threads(4, [&] {
    StackTally tally;
    append(std::span(samples).first(25'000), tally);
    append(std::span(samples).subspan(25'000), tally);
    table = std::move(tally).in_order().stacks;
  });
  CHECK((rows_of(table) == expected));
}

TEST_CASE("remapping a tally or a table is remapping each sample") {
  constexpr u32 kDropped = Remapping::kDropped;
  const std::array<u32, 4> owners{1, kDropped, 1, 0};
  const std::array<u32, 4> locations{5, 5, kDropped, 6};
  const std::array<u32, 4> roots{kDropped, kDropped, 9, kDropped};
  Remapping remapping{.dropped_leaves = 1};
  for (u32 i = 0; i < 4; ++i) {
    remapping.owners.append(owners[i]);
    remapping.locations.append(locations[i]);
    remapping.roots.append(roots[i]);
    remapping.required.append(i == 2);
  }

  const std::vector<Sample> samples = random_samples(60'000);
  std::vector<Sample> kept;
  for (const auto& [key, totals] : samples) {
    if (key[0] == 1 || std::count(key.begin() + 1, key.end(), 2) == 0) continue;
    std::vector<u32> words{owners[key[0]]};
    for (size_t at = 2; at < key.size(); ++at) words.push_back(locations[key[at]]);
    words.push_back(roots[key[0]]);
    std::erase(words, kDropped);
    kept.push_back({words, totals});
  }
  Rows from_tally;
  Rows from_table;
  with_threads(4, [&] {
    std::array<StackTally, 4> tallies;
    append(samples, tallies[0]);
    append(samples, tallies[1]);
    remap(tallies[0], remapping, tallies[2], 0);
    remap(std::move(tallies[1]).in_order().stacks, remapping, tallies[3], 0);
    from_tally = rows_of(std::move(tallies[2]).in_order().stacks);
    from_table = rows_of(std::move(tallies[3]).in_order().stacks);
  });
  CHECK((from_tally == add_in_turn(kept).first));
  CHECK((from_table == from_tally));
}

TEST_CASE("a tally's sums saturate") {
  const Totals huge{1, UINT64_MAX - 5, UINT64_MAX - 3};
  StackTally tally;
  add_one(tally, 9, huge, 3);
  add_one(tally, 9, huge, 4);
  const Rows expected{{{9}, 2, UINT64_MAX, UINT64_MAX}};
  const Rows rows = rows_of(std::move(tally).in_order().stacks);
  CHECK((rows == expected));
}

TEST_CASE("threads that bring the same values at once get the same numbers") {
  constexpr size_t kValues = 10'000;
  std::vector<std::vector<u32>> numbers(4);
  std::vector<Number> all;
  with_threads(numbers.size(), [&] {
    SharedNumbering<Number> numbering;
    parallel_for(numbers.size(), [&](size_t task) {
      for (u64 value = 0; value < kValues; ++value) numbers[task].push_back(numbering.add({value}));
    });
    all = numbering.take_all();
  });
  CHECK(std::ranges::count(numbers, numbers.front()) == 4);
  size_t right = 0;
  for (u64 value = 0; value < kValues; ++value) right += all[numbers[0][value]].value == value;
  CHECK(right == kValues);
}

}  // namespace jitinject::profile
