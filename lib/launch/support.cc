#include "launch/support.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "io/paths.h"
#include "launch/command_words.h"

namespace jitinject::launch {
namespace {

namespace fs = std::filesystem;
using runtimes::Runtime;
using runtimes::Setting;

Arguments words_of(std::string_view text) {
  const std::vector<std::string_view> words = split(text, " ");
  return {words.begin(), words.end()};
}

// Those that the command mentions, or else all that a wrapper could find.
std::set<fs::path> installations_of(const Runtime& runtime, const Arguments& mentioned) {
  std::set<fs::path> programs;
  for (const std::string& word : mentioned) {
    const std::optional<fs::path> program =
        runtimes::is_file_of(runtime, word) ? find_program(word) : std::nullopt;
    if (program) programs.insert(*program);
  }
  if (!programs.empty()) return programs;
  std::set<std::optional<io::FileId>> seen;
  for (const std::string& program : io::programs_on_path(std::string(runtime.program))) {
    if (seen.insert(io::id_at(program)).second) programs.insert(program);
  }
  return programs;
}

bool is_safe(const Setting& setting, const Runtime& runtime, const Arguments& mentioned) {
  if (setting.trial.empty()) return true;
  const std::set<fs::path> programs = installations_of(runtime, mentioned);
  const Variables variables{
      {std::string(setting.variable),
       std::string(setting.trial_value.empty() ? setting.value : setting.trial_value)}};
  return !programs.empty() && std::ranges::all_of(programs, [&](const fs::path& program) {
    return succeeds(program, words_of(setting.trial), variables);
  });
}

void add_settings(const RuntimeSet& wanted, bool has_agent, const Arguments& mentioned,
                  Workload& workload) {
  struct Candidate {
    const Runtime* runtime;
    const Setting* setting;
    bool is_safe = false;
  };
  std::vector<Candidate> candidates;
  for (const Runtime& runtime : runtimes::all()) {
    for (const Setting& setting : runtime.settings) {
      if (wanted.contains(runtime.id) && !setting.variable.empty() &&
          !(has_agent && setting.is_only_without_agent) &&
          (setting.separator || users_value(setting.variable).empty()) &&
          (setting.unless.empty() || users_value(setting.unless).empty()))
        candidates.push_back({&runtime, &setting});
    }
  }
  parallel_for(candidates.size(), [&](size_t i) {
    candidates[i].is_safe = is_safe(*candidates[i].setting, *candidates[i].runtime, mentioned);
  });

  std::map<std::string, char> separators;
  for (const auto [runtime, setting, is_safe] : candidates) {
    if (!is_safe) continue;
    workload.runtimes.insert(runtime->id);
    std::string& value = workload.variables[std::string(setting->variable)];
    if (!setting->separator) value.clear();  // Two releases of a runtime may share a setting.
    if (!value.empty()) value += setting->separator;
    value += setting->value;
    separators[std::string(setting->variable)] = setting->separator;
  }
  // The user's come last, and so win.
  for (auto& [name, value] : workload.variables) {
    workload.settings.push_back(fmt::format("{}={}", name, value));
    if (const std::string theirs = users_value(name); !theirs.empty())
      value += separators[name] + theirs;
  }
}

// `words` are a command, or what may be one.
bool has_switch(const Runtime& runtime, Arguments words) {
  words.insert(words.begin(), "perf");
  const std::optional<runtimes::Switch> given = runtimes::find_switch(runtime, words);
  return given && given->after.empty();
}

// Whether it was added.
bool add_flag(const Runtime& runtime, Arguments& command) {
  const runtimes::Flag& flag = runtime.flag;
  const std::string second = command.size() > 1 ? command[1] : "";
  const bool has_subcommand = std::ranges::count(words_of(flag.after), second);
  if (has_switch(runtime, command) || std::ranges::count(words_of(flag.not_after), second) ||
      (flag.needs_subcommand && !has_subcommand))
    return false;

  const std::optional<fs::path> program = find_program(command.front());
  const bool is_known =
      flag.trial.empty() || !program ||
      succeeds(*program, words_of(fmt::format(fmt::runtime(flag.trial), flag.words)));
  const Arguments words = words_of(is_known ? flag.words : flag.older);
  command.insert(command.begin() + (has_subcommand ? 2 : 1), words.begin(), words.end());
  return !words.empty();
}

// The variables that the user has set, and those that the command sets, as NAME=VALUE.
Arguments assignments_for(const Arguments& mentioned) {
  Arguments assignments = environment_with({});
  std::ranges::copy_if(mentioned, std::back_inserter(assignments), [](const std::string& word) {
    return !word.starts_with('-') && word.find('=') != std::string::npos;
  });
  return assignments;
}

}  // namespace

bool Workload::is_the_only_cause(const Runtime& runtime, const Arguments& arguments) const {
  if (flagged == &runtime) return true;
  return runtimes.contains(runtime.id) && !also_by_user.contains(runtime.id) &&
         !has_switch(runtime, arguments);
}

Workload with_jit_support(Arguments command, const RuntimeSet& wanted, bool has_agent) {
  const Arguments mentioned = mentioned_words(command);
  const Arguments assignments = assignments_for(mentioned);
  Workload workload{std::move(command)};
  add_settings(wanted, has_agent, mentioned, workload);
  bool names_a_runtime = false;
  for (const Runtime& runtime : runtimes::all()) {
    const bool is_the_command = runtimes::is_file_of(runtime, workload.command.front());
    if (is_the_command && wanted.contains(runtime.id) && !runtime.flag.words.empty() &&
        add_flag(runtime, workload.command)) {
      workload.runtimes.insert(runtime.id);
      workload.flagged = &runtime;
    }
    if (has_switch(runtime, assignments)) workload.also_by_user.insert(runtime.id);
    const auto is_it = [&](const std::string& word) {
      return runtimes::is_file_of(runtime, word) && find_program(word);
    };
    const bool is_named = is_the_command || std::ranges::any_of(mentioned, is_it);
    names_a_runtime |= is_named;
    workload.needs_user_stacks |= is_named && runtime.needs_user_stacks();
  }
  // Any other command may be a wrapper, such as make, which starts a runtime that needs them.
  for (const Runtime& runtime : runtimes::all()) {
    workload.may_need_user_stacks |=
        !names_a_runtime && runtime.needs_user_stacks() && workload.runtimes.contains(runtime.id);
  }
  return workload;
}

}  // namespace jitinject::launch
