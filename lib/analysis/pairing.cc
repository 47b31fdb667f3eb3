#include "analysis/pairing.h"

#include <unordered_set>

#include "analysis/file_pairing.h"
#include "analysis/namesakes.h"

namespace jitinject::analysis {
namespace {

constexpr u32 kNew = UINT32_MAX;

// The functions of one file, by name and signature: the earlier and the later ones.
using ByName = std::map<std::tuple<CodeKind, std::string_view, std::string_view>,
                        std::pair<Namesakes, Namesakes>>;

// A minifier deals its names out anew at each change, so they all count as one.
constexpr std::string_view kMinified;
// So does a linker with the indices of a stripped module.
constexpr std::string_view kIndexed = "\t";

std::string_view lasting_name(const Function& function) {
  constexpr u32 kFurthestInSource = 80;
  if (function.index) return kIndexed;
  return function.name.size() <= 2 && function.column > kFurthestInSource
             ? kMinified
             : std::string_view(function.name);
}

auto name_of(const Candidate& candidate) {
  const Function& function = candidate.function;
  return ByName::key_type(function.kind, lasting_name(function), function.signature);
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

Pairs pair_by_kind(std::string_view name, const Namesakes& before, const Namesakes& now,
                   const Shifts& shifts) {
  if (name == kIndexed) return pair_indexed(before, now);
  if (name == kMinified && now.front()->function.column != 0) return pair_minified(before, now);
  return pair_namesakes(before, now, shifts);
}

// A function's file may be known in one run only: from a dump's lines, or not from a map.
ByName left_over_without_file(std::span<const Candidate> known, std::span<const u32> earlier,
                              std::span<const Candidate> run, std::span<const u32> numbers) {
  const std::unordered_set<u32> paired(numbers.begin(), numbers.end());
  ByName left_over;
  for (const u32 number : earlier) {
    if (!paired.contains(number)) left_over[name_of(known[number])].first.push_back(&known[number]);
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

std::vector<u32> Pairing::known_namesakes(std::span<const Candidate> run) const {
  std::unordered_set<std::string_view> names;
  std::vector<u32> numbers;
  for (const Candidate& each : run) {
    const auto found = by_name_.find(lasting_name(each.function));
    if (found != by_name_.end() && names.insert(found->first).second)
      std::ranges::copy(found->second, std::back_inserter(numbers));
  }
  std::ranges::sort(numbers);
  return numbers;
}

void Pairing::follow_files(std::span<const u32> earlier, std::span<const Candidate> run) {
  Files before;
  Files now;
  for (const std::string& path : paths_) before[path];
  for (const u32 number : earlier)
    before[paths_[files_[number]]].insert(known_[number].function.name);
  for (const Candidate& each : run) now[each.function.file].insert(each.function.name);
  std::map<std::string, std::string, std::less<>> moved;
  for (const auto& [to, from] : pair_files(before, now)) moved.emplace(from, to);
  for (std::string& path : paths_) {
    if (const auto found = moved.find(path); found != moved.end()) path = found->second;
  }
}

void Pairing::remember(std::span<const Candidate> run, std::span<u32> numbers) {
  std::map<std::string, u32> files;
  for (u32 file = 0; file < paths_.size(); ++file) files.emplace(paths_[file], file);
  for (size_t i = 0; i < run.size(); ++i) {
    if (numbers[i] == kNew) {
      numbers[i] = known_.size();
      known_.emplace_back();
      files_.emplace_back();
      by_name_[std::string(lasting_name(run[i].function))].push_back(numbers[i]);
    }
    const auto [file, is_new] = files.try_emplace(run[i].function.file, paths_.size());
    if (is_new) paths_.push_back(file->first);
    known_[numbers[i]] = run[i];
    files_[numbers[i]] = file->second;
  }
}

std::vector<u32> Pairing::add_run(std::span<const Candidate> run) {
  const std::vector<u32> earlier = known_namesakes(run);
  follow_files(earlier, run);
  std::map<std::string_view, ByName> by_file;
  for (const u32 number : earlier)
    by_file[paths_[files_[number]]][name_of(known_[number])].first.push_back(&known_[number]);
  for (const Candidate& each : run)
    by_file[each.function.file][name_of(each)].second.push_back(&each);

  std::vector<u32> numbers(run.size(), kNew);
  const auto pair_up = [&](const ByName& file) {
    const Shifts shifts = shifts_in(file);
    for (const auto& [name, sides] : file) {
      const auto& [before, now] = sides;
      if (before.empty() || now.empty()) continue;
      for (const auto& [a, b] : pair_by_kind(get<1>(name), before, now, shifts))
        numbers[b - run.data()] = a - known_.data();
    }
  };
  for (const auto& [path, file] : by_file) pair_up(file);
  pair_up(left_over_without_file(known_, earlier, run, numbers));
  remember(run, numbers);
  return numbers;
}

}  // namespace jitinject::analysis
