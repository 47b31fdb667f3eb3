#include "runtimes/runtimes.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"

namespace jitinject::runtimes {
namespace {

bool matches(const Patterns& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return pattern && fnmatch(pattern, text.c_str(), FNM_EXTMATCH) == 0;
  });
}

// `words` follow the program's name. The first that is none of the runtime's own, or their end.
auto end_of_options(const Runtime& runtime, std::span<const std::string> words) {
  const auto valued = split(runtime.valued_options, " ");
  auto word = words.begin();
  if (word != words.end() && (*word == "run" || *word == "test" || *word == "serve")) ++word;
  for (bool is_value = false; word != words.end(); ++word) {
    if (!is_value && (*word == "--" || !(word->starts_with('-') || word->starts_with('@')))) break;
    is_value = !is_value && std::ranges::count(valued, *word);
  }
  return word;
}

}  // namespace

std::span<const Runtime> all() {
  static const std::vector<Runtime> sorted = [] {
    std::vector<Runtime> rows;
    for (const std::span<const Runtime> of_file : by_file())
      rows.insert(rows.end(), of_file.begin(), of_file.end());
    std::ranges::stable_sort(rows, {}, &Runtime::embedding);
    return rows;
  }();
  return sorted;
}

const Runtime* find(std::string_view name) {
  // Of a runtime's rows for several releases, the last is for the newest.
  const Runtime* found = nullptr;
  for (const Runtime& runtime : all()) {
    if (runtime.name == name) found = &runtime;
  }
  return found;
}

bool is_file_of(const Runtime& runtime, std::string_view path) {
  return matches(runtime.files, std::string(path.substr(path.rfind('/') + 1)));
}

bool is_written_by(const Runtime& runtime, const std::string& path) {
  return matches(runtime.writes, path);
}

const Runtime* runtime_among(std::span<const std::string> paths) {
  const auto found = std::ranges::find_if(all(), [&](const Runtime& runtime) {
    return std::ranges::any_of(paths,
                               [&](const std::string& path) { return is_file_of(runtime, path); });
  });
  return found == all().end() ? nullptr : &*found;
}

std::optional<Switch> find_switch(const Runtime& runtime, const std::vector<std::string>& command) {
  if (command.empty()) return std::nullopt;
  const std::span<const std::string> words = std::span(command).subspan(1);  // after perf's name
  const auto found = std::ranges::find_if(
      words, [&](const std::string& word) { return matches(runtime.switches, word); });
  if (found == words.end()) return std::nullopt;

  // It may lie in a script or a list, whose other words may be secret.
  std::string its_part = *found;
  for (const std::string_view part : split(*found, " \t\n;")) {
    if (its_part == *found && matches(runtime.switches, std::string(part))) its_part = part;
  }

  // The program is known by its name without a version too.
  const auto program = std::find_if(words.begin(), found, [&](const std::string& word) {
    return std::ranges::any_of(all(), [&](const Runtime& row) {
      return row.name == runtime.name && is_file_of(row, word);
    });
  });
  if (program == found) return Switch{its_part, ""};
  const std::span<const std::string> between(program + 1, found);
  const auto end = end_of_options(runtime, between);
  return Switch{its_part, end == between.end() ? "" : *end};
}

}  // namespace jitinject::runtimes
