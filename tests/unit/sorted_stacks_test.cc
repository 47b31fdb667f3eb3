#include "exporters/sorted_stacks.h"

#include <map>

#include "base/parallel.h"
#include "catch.h"

namespace jitinject::exporters {

TEST_CASE("stacks are sorted and added up as if they had been expanded") {
  // Locations that read the same, alone or together, and marks that read as code.
  const std::vector<std::vector<u32>> locations{{1}, {2}, {1, 2}, {1}, {3, 1, 1}, {0}};
  FrameTable frame_table{.no_frames = 1};
  for (const FrameTable::Owner& owner :
       std::vector<FrameTable::Owner>{{7, {}, 0}, {7, {}, 1}, {7, {2}, 0}, {6, {1, 0}, 2}})
    frame_table.owners.append(owner);
  for (const std::vector<u32>& frames : locations) frame_table.locations.push_back(frames);

  using Row = std::pair<std::vector<u32>, u32>;  // frames and a lane
  std::map<Row, u64> expected;
  std::vector<Row> expanded;
  WordLists keys;
  std::vector<profile::Totals> totals;
  Dice dice(1);
  while (keys.size() < 3 * kBlockSize) {
    std::vector<u32> key(1 + dice.below(7));
    for (u32& word : key) word = dice.below(locations.size());
    key.front() = dice.below(frame_table.owners.size());
    keys.push_back(key);
    const u64 weight = totals.emplace_back(1, 1, dice.below(3)).weight;

    const auto& [root, marks, lane] = frame_table.owners[profile::OwnerId{key.front()}];
    std::vector<u32> frames{root.value_or(0)};
    if (key.size() == 1) frames.push_back(1);
    for (size_t at = key.size() - 1; at > 0; --at)
      std::ranges::copy(locations[key[at]], std::back_inserter(frames));
    std::ranges::copy(marks, std::back_inserter(frames));
    expanded.emplace_back(frames, lane);
    if (weight != 0) expected[expanded.back()] += weight;
  }

  const profile::StackTable table(std::move(keys), std::move(totals));
  std::vector<std::pair<Row, u64>> rows;
  size_t misplaced = 0;
  with_threads(4, [&] {
    const SortedStacks sorted(table, frame_table);
    for (u32 row = 0; row < sorted.size(); ++row) {
      rows.emplace_back(Row{{}, sorted.owner_of(row).lane}, sorted.weight_of(row));
      sorted.expand(row, rows.back().first.first);
    }
    const BigArray<u32> row_of = sorted.rows_by_stack();
    for (const profile::StackId stack : table.weighty())
      misplaced += rows[row_of[number_of(stack)]].first != expanded[number_of(stack)];
  });
  CHECK((rows == decltype(rows)(expected.begin(), expected.end())));
  CHECK(misplaced == 0);
}

}  // namespace jitinject::exporters
