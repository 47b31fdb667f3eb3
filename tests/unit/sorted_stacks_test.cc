#include "exporters/sorted_stacks.h"

#include <map>

#include "base/parallel.h"
#include "catch.h"

namespace jitinject::exporters {

TEST_CASE("stacks are sorted and added up as if they had been spelt out") {
  // Locations that read the same, alone or together, and marks that read as code.
  const std::vector<std::vector<u32>> locations{{1}, {2}, {1, 2}, {1}, {3, 1, 1}, {0}};
  Spelling spelling{{{7, {}, 0}, {7, {}, 1}, {7, {2}, 0}, {6, {1, 0}, 2}}, {}, 1};
  for (const std::vector<u32>& frames : locations) spelling.locations.push_back(frames);

  using Row = std::pair<std::vector<u32>, u32>;  // frames and a lane
  std::map<Row, u64> expected;
  std::vector<Row> spelt;
  profile::StackTable table;
  Dice dice(1);
  while (table.size() < 3 * kBlockSize) {
    std::vector<u32> key(1 + dice.below(7));
    for (u32& word : key) word = dice.below(locations.size());
    key.front() = dice.below(spelling.owners.size());
    table.keys.push_back(key);
    const u64 weight = table.totals.emplace_back(1, 1, dice.below(3)).weight;

    const auto& [root, marks, lane] = spelling.owners[key.front()];
    std::vector<u32> frames{root.value_or(0)};
    if (key.size() == 1) frames.push_back(1);
    for (size_t at = key.size() - 1; at > 0; --at)
      std::ranges::copy(locations[key[at]], std::back_inserter(frames));
    std::ranges::copy(marks, std::back_inserter(frames));
    spelt.emplace_back(frames, lane);
    if (weight != 0) expected[spelt.back()] += weight;
  }

  std::vector<std::pair<Row, u64>> rows;
  size_t misplaced = 0;
  with_threads(4, [&] {
    const SortedStacks sorted(table, spelling);
    for (u32 row = 0; row < sorted.size(); ++row) {
      rows.emplace_back(Row{{}, sorted.owner_of(row).lane}, sorted.weight_of(row));
      sorted.spell(row, rows.back().first.first);
    }
    const BigArray<u32> row_of = sorted.rows_by_stack();
    for (const u32 stack : weighty_stacks(table))
      misplaced += rows[row_of[stack]].first != spelt[stack];
  });
  CHECK((rows == decltype(rows)(expected.begin(), expected.end())));
  CHECK(misplaced == 0);
}

}  // namespace jitinject::exporters
