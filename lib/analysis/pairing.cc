#include "analysis/pairing.h"

#include "analysis/file_pairing.h"
#include "analysis/namesakes.h"

namespace jitinject::analysis {
namespace {

constexpr u32 kNew = UINT32_MAX;

// The functions of one file, by name and signature: the earlier and the later ones.
using ByName = std::map<std::tuple<CodeKind, std::string_view, std::string_view>,
                        std::pair<Namesakes, Namesakes>>;

auto name_of(const Candidate& candidate) {
  const Function& function = candidate.function;
  return ByName::key_type(function.kind, function.name, function.signature);
}

Shifts shifts_in(const ByName& file) {
  Shifts shifts;
  for (const auto& [name, sides] : file) {
    if (sides.first.size() != 1 || sides.second.size() != 1) continue;
    const u32 line = sides.first.front()->function.line;
    shifts[line] = i64{sides.second.front()->function.line} - line;
  }
  return shifts;
}

// A function's file may be known in one run only: from a dump's lines, or not from a map.
ByName left_over_without_file(std::span<const Candidate> known, std::span<const Candidate> run,
                              std::span<const u32> numbers) {
  std::vector<bool> is_paired(known.size());
  for (const u32 number : numbers) {
    if (number != kNew) is_paired[number] = true;
  }
  ByName left_over;
  for (size_t i = 0; i < known.size(); ++i) {
    if (!is_paired[i]) left_over[name_of(known[i])].first.push_back(&known[i]);
  }
  for (size_t i = 0; i < run.size(); ++i) {
    if (numbers[i] == kNew) left_over[name_of(run[i])].second.push_back(&run[i]);
  }
  std::erase_if(left_over, [](const auto& entry) {
    const auto lacks_file = [](const Candidate* each) { return each->function.file.empty(); };
    return !std::ranges::all_of(entry.second.first, lacks_file) &&
           !std::ranges::all_of(entry.second.second, lacks_file);
  });
  return left_over;
}

}  // namespace

void Pairing::follow_files(std::span<const Candidate> run) {
  Files earlier;
  Files later;
  for (size_t i = 0; i < known_.size(); ++i) earlier[files_[i]].insert(known_[i].function.name);
  for (const Candidate& each : run) later[each.function.file].insert(each.function.name);
  std::map<std::string, std::string, std::less<>> moved;
  for (const auto& [now, before] : pair_files(earlier, later)) moved.emplace(before, now);
  for (std::string& file : files_) {
    if (const auto found = moved.find(file); found != moved.end()) file = found->second;
  }
}

std::vector<u32> Pairing::add_run(std::span<const Candidate> run) {
  follow_files(run);
  std::map<std::string_view, ByName> by_file;
  for (size_t i = 0; i < known_.size(); ++i)
    by_file[files_[i]][name_of(known_[i])].first.push_back(&known_[i]);
  for (const Candidate& each : run)
    by_file[each.function.file][name_of(each)].second.push_back(&each);

  std::vector<u32> numbers(run.size(), kNew);
  const auto pair_up = [&](const ByName& file) {
    const Shifts shifts = shifts_in(file);
    for (const auto& [name, sides] : file) {
      for (const auto& [before, now] : pair_namesakes(sides.first, sides.second, shifts))
        numbers[now - run.data()] = before - known_.data();
    }
  };
  for (const auto& [path, file] : by_file) pair_up(file);

  pair_up(left_over_without_file(known_, run, numbers));

  for (size_t i = 0; i < run.size(); ++i) {
    if (numbers[i] == kNew) {
      numbers[i] = known_.size();
      known_.emplace_back();
      files_.emplace_back();
    }
    known_[numbers[i]] = run[i];
    files_[numbers[i]] = run[i].function.file;
  }
  return numbers;
}

}  // namespace jitinject::analysis
