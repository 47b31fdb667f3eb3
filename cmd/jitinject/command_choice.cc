#include "command_choice.h"

#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "base/text.h"

namespace jitinject::cli {
namespace {

// How many letters must be added, removed, changed, or swapped with the next.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

const Subcommand* subcommand_named(const std::string& word) {
  const auto* found = std::ranges::find(kSubcommands, word, &Subcommand::name);
  return found == kSubcommands.end() ? nullptr : found;
}

void refuse_mistyped_command(const std::string& word) {
  constexpr size_t kLongest = 16;
  std::error_code ignored;
  if (word.size() > kLongest || word.starts_with('-') ||
      word.find_first_of("./") != std::string::npos ||
      std::filesystem::exists(std::filesystem::symlink_status(word, ignored))) {
    return;
  }
  const std::string typed = lower_case(word);
  std::vector<std::string_view> names{"inject"};
  for (const Subcommand& subcommand : kSubcommands) names.push_back(subcommand.name);
  const auto distance = [&](std::string_view name) {
    return typed.size() >= 3 && name.starts_with(typed) ? 0 : edit_distance(typed, name);
  };
  const std::string_view nearest = std::ranges::min(names, {}, distance);
  if (word == nearest || distance(nearest) > (nearest.size() > 3 ? 2 : 1)) return;
  throw UsageError(
      fmt::format("'{}' is no command, and no file. Did you mean `jitinject {}`?", word, nearest));
}

}  // namespace jitinject::cli
