#include "recorder/support.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "base/text.h"
#include "io/paths.h"

namespace jitinject::recorder {
namespace {

namespace fs = std::filesystem;
using jit::Runtime;
using jit::Setting;

Words words_of(std::string_view text, std::string_view separators = " ") {
  const std::vector<std::string_view> words = split(text, separators);
  return {words.begin(), words.end()};
}

// What may get run: the words of the command, also within `sh -c`, and of a script's #! line.
Words mentioned_programs(const Words& command) {
  Words words;
  for (const std::string& argument : command)
    std::ranges::move(words_of(argument, " \t\n;&|()"), std::back_inserter(words));
  words.push_back(command.front());
  if (const std::optional<fs::path> program = find_program(command.front())) {
    std::array<char, 256> line{};
    std::ifstream(*program).get(line.data(), line.size());
    if (const std::string_view text = line.data(); text.starts_with("#!"))
      std::ranges::move(words_of(text.substr(2), " \t\r"), std::back_inserter(words));
  }
  return words;
}

// Those that the command mentions, or else all that a wrapper could find.
std::set<fs::path> installations_of(const Runtime& runtime, const Words& mentioned) {
  std::set<fs::path> programs;
  for (const std::string& word : mentioned) {
    const std::optional<fs::path> program =
        jit::is_file_of(runtime, word) ? find_program(word) : std::nullopt;
    if (program) programs.insert(*program);
  }
  if (!programs.empty()) return programs;
  std::set<std::optional<io::FileId>> seen;
  for (const std::string& program : io::programs_on_path(std::string(runtime.program))) {
    if (seen.insert(io::id_at(program)).second) programs.insert(program);
  }
  return programs;
}

bool is_safe(const Setting& setting, const Runtime& runtime, const Words& mentioned) {
  if (setting.trial.empty()) return true;
  const std::set<fs::path> programs = installations_of(runtime, mentioned);
  const Variables variables{
      {std::string(setting.variable),
       std::string(setting.trial_value.empty() ? setting.value : setting.trial_value)}};
  return !programs.empty() && std::ranges::all_of(programs, [&](const fs::path& program) {
    return succeeds(program, words_of(setting.trial), variables);
  });
}

bool is_set(std::string_view variable) {
  const char* value = std::getenv(std::string(variable).c_str());
  return value && *value;
}

Variables variables_for(const Words& mentioned) {
  Variables ours;
  std::map<std::string, char> separators;
  for (const Runtime& runtime : jit::all_runtimes()) {
    for (const Setting& setting : runtime.settings) {
      const bool applies = !setting.variable.empty() &&
                           (setting.separator || !is_set(setting.variable)) &&
                           (setting.unless.empty() || !is_set(setting.unless));
      if (!applies || !is_safe(setting, runtime, mentioned)) continue;
      std::string& value = ours[std::string(setting.variable)];
      if (!value.empty()) value += setting.separator;
      value += setting.value;
      separators[std::string(setting.variable)] = setting.separator;
    }
  }
  // The user's come last, and so win.
  for (auto& [name, value] : ours) {
    if (const char* theirs = std::getenv(name.c_str()); theirs && *theirs)
      value += separators[name] + std::string(theirs);
  }
  return ours;
}

void add_flag(const Runtime& runtime, Words& command) {
  const jit::Flag& flag = runtime.flag;
  Words as_recorded = command;
  as_recorded.insert(as_recorded.begin(), "perf");
  const std::optional<jit::Switch> given = jit::find_switch(runtime, as_recorded);
  if (given && given->after.empty()) return;

  const std::string second = command.size() > 1 ? command[1] : "";
  if (std::ranges::count(words_of(flag.not_after), second)) return;
  const ptrdiff_t at = std::ranges::count(words_of(flag.after), second) ? 2 : 1;
  const std::optional<fs::path> program = find_program(command.front());
  const bool is_known = flag.older.empty() || !program ||
                        succeeds(*program, words_of("run " + std::string(flag.words) + " --help"));
  const Words words = words_of(is_known ? flag.words : flag.older);
  command.insert(command.begin() + at, words.begin(), words.end());
}

}  // namespace

Workload with_jit_support(Words command) {
  const Words mentioned = mentioned_programs(command);
  Workload workload{std::move(command), variables_for(mentioned)};
  for (const Runtime& runtime : jit::all_runtimes()) {
    if (!runtime.flag.words.empty() && jit::is_file_of(runtime, workload.command.front()))
      add_flag(runtime, workload.command);
    const auto is_it = [&](const std::string& word) {
      return jit::is_file_of(runtime, word) && find_program(word);
    };
    workload.needs_user_stacks |= runtime.callers == Runtime::kUserStacks &&
                                  (jit::is_file_of(runtime, workload.command.front()) ||
                                   std::ranges::any_of(mentioned, is_it));
  }
  return workload;
}

}  // namespace jitinject::recorder
