#include "perf_form.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace jitinject::cli {
namespace {

enum class Support : unsigned char { kOurs, kNoEffect, kRefused };

enum class Value : unsigned char { kNone, kRequired, kAfterEquals };

struct PerfOption {
  std::string_view name;
  Support support;
  Value value = Value::kNone;
  char letter = 0;
};

// Those of perf 6.1 to 7.2.
constexpr std::array kPerfOptions{
    PerfOption{"input", Support::kOurs},
    PerfOption{"output", Support::kOurs},
    PerfOption{"jit", Support::kOurs},
    PerfOption{"force", Support::kOurs},
    PerfOption{"verbose", Support::kOurs},
    PerfOption{"build-ids", Support::kOurs},
    PerfOption{"buildid-all", Support::kOurs},
    PerfOption{"vmlinux", Support::kNoEffect, Value::kRequired, 'k'},
    PerfOption{"ignore-vmlinux", Support::kNoEffect},
    PerfOption{"kallsyms", Support::kNoEffect, Value::kRequired},
    PerfOption{"guestmount", Support::kNoEffect, Value::kRequired},
    PerfOption{"unwind-style", Support::kNoEffect, Value::kRequired},
    PerfOption{"known-build-ids", Support::kRefused, Value::kRequired},
    PerfOption{"mmap2-buildids", Support::kRefused, Value::kNone, 'B'},
    PerfOption{"mmap2-buildid-all", Support::kRefused},
    PerfOption{"sched-stat", Support::kRefused, Value::kNone, 's'},
    PerfOption{"itrace", Support::kRefused, Value::kAfterEquals},
    PerfOption{"strip", Support::kRefused},
    PerfOption{"vm-time-correlation", Support::kRefused, Value::kAfterEquals},
    PerfOption{"guest-data", Support::kRefused, Value::kRequired},
    PerfOption{"convert-callchain", Support::kOurs},
    PerfOption{"aslr", Support::kRefused},
};

constexpr std::array<std::string_view, 3> kGlobalSwitches{"-p", "--paginate", "--no-pager"};
constexpr std::array<std::string_view, 4> kGlobalsWithValue{"--buildid-dir", "--debug",
                                                            "--debug-file", "--debugfs-dir"};

// Takes perf's own options and the word "inject" off the front. False if they are not there.
bool take_subcommand(std::span<const std::string>& rest, Arguments& kept) {
  for (size_t at = 0; at < rest.size(); ++at) {
    const std::string& word = rest[at];
    const std::string name = word.substr(0, word.find('='));
    if (word == "inject") {
      rest = rest.subspan(at + 1);
      return true;
    }
    if (std::ranges::count(kGlobalSwitches, word) || word.starts_with("--exec-path=")) continue;
    const bool has_separate_value = name == word;
    if (!std::ranges::count(kGlobalsWithValue, name) || (has_separate_value && ++at == rest.size()))
      break;
    if (name == "--buildid-dir")
      kept.push_back(has_separate_value ? fmt::format("{}={}", name, rest[at]) : word);
  }
  kept.clear();
  return false;
}

const CLI::Option* option_named(const CLI::App& command, const std::string& name) {
  return command.get_option_no_throw("--" + name);
}

// The option that `name` is short for, or else `name`. `prefix` goes before names in a message.
std::string written_out(const std::string& name, const CLI::App& command,
                        const std::string& prefix = "--") {
  if (option_named(command, name)) return name;
  std::vector<std::string> matches;
  for (const PerfOption& option : kPerfOptions) {
    if (option.name.starts_with(name)) matches.emplace_back(option.name);
  }
  if (matches.size() > 1) {
    throw UsageError(
        fmt::format("{0}{1} could be {0}{2}", prefix, name, fmt::join(matches, " or " + prefix)));
  }
  return matches.empty() ? name : matches.front();
}

// Sorts the words of a command line by the option that each belongs to.
class OptionWords {
 public:
  explicit OptionWords(const CLI::App& command) : command_(command) {}

  // `next` is the word after.
  void read(const std::string& word, std::string_view next) {
    if (std::exchange(awaits_value_, false)) {
      words_.push_back({words_.back().option, word});
    } else if (have_ended_ || word.size() < 2 || !word.starts_with('-') || word == "--") {
      have_ended_ |= word == "--";
      words_.push_back({"", word});
    } else if (word.starts_with("--")) {
      read_long_option(word, next);
    } else {
      read_short_options(word);
    }
  }

  bool has(std::string_view option) const {
    return std::ranges::count(words_, option, &Word::option) > 0;
  }
  void append_to(Arguments& arguments) const {
    for (const Word& word : words_) arguments.push_back(word.text);
  }

 private:
  struct Word {
    std::string option;
    std::string text;
  };

  void read_long_option(const std::string& word, std::string_view next) {
    const size_t equals = std::min(word.find('='), word.size());
    const bool has_value = equals < word.size();
    std::string name = written_out(word.substr(2, equals - 2), command_);
    if (!has_value && negate(name)) return;
    // With a value, it is not our switch, but short for perf's option.
    if (name == "unwind" && (has_value || next == "libdw" || next == "libunwind"))
      name = "unwind-style";
    words_.push_back({name, "--" + name + word.substr(equals)});
    const CLI::Option* option = option_named(command_, name);
    awaits_value_ = option && needs_value(*option) && !has_value;
  }

  // In perf, --no-NAME takes back any NAME before it. False if this is no such word.
  bool negate(const std::string& name) {
    constexpr std::string_view kNo = "no-";
    if (!name.starts_with(kNo) || option_named(command_, name)) return false;
    const std::string option = written_out(name.substr(kNo.size()), command_, "--no-");
    std::erase_if(words_, [&](const Word& word) { return word.option == option; });
    return option_named(command_, option) != nullptr;
  }

  void read_short_options(const std::string& word) {
    for (size_t at = 1; at < word.size(); ++at) {
      const CLI::Option* option = command_.get_option_no_throw({'-', word[at]});
      const bool takes_rest = !option || needs_value(*option);
      words_.push_back({option ? option->get_lnames().front() : "",
                        '-' + word.substr(at, takes_rest ? word.size() : 1)});
      if (!takes_rest) continue;
      awaits_value_ = option && at + 1 == word.size();
      return;
    }
  }

  const CLI::App& command_;
  std::vector<Word> words_;
  bool awaits_value_ = false;
  bool have_ended_ = false;
};

}  // namespace

std::optional<PerfForm> read_perf_form(const Arguments& arguments, const CLI::App& command) {
  PerfForm form;
  std::span<const std::string> rest = arguments;
  form.has_subcommand = take_subcommand(rest, form.arguments);
  OptionWords words(command);
  for (size_t at = 0; at < rest.size(); ++at)
    words.read(rest[at], at + 1 < rest.size() ? rest[at + 1] : "");
  words.append_to(form.arguments);
  form.has_jit = words.has("jit");
  return form.has_jit || form.has_subcommand ? std::optional(form) : std::nullopt;
}

void OtherPerfOptions::add_to(Command& command) {
  for (const PerfOption& option : kPerfOptions) {
    if (option.support == Support::kOurs) continue;
    const std::string name = fmt::format("--{}", option.name);
    const auto note = [this, &option, name](Text value) {
      if (option.support == Support::kNoEffect) {
        without_effect_.push_back(name);
        return;
      }
      refused_names_.push_back(option.letter ? fmt::format("{} (-{})", name, option.letter) : name);
      refused_words_.push_back(value == "true" ? name : name + "=" + shell_word(value));
    };
    const std::string names = option.letter ? fmt::format("-{},{}", option.letter, name) : name;
    CLI::Option* added = option.value == Value::kRequired
                             ? command.add_value(names, "", "", note)
                             : command.add_flag(names)->trigger_on_parse()->each(note);
    added->group("")->disable_flag_override(option.value == Value::kNone);
  }
}

void OtherPerfOptions::refuse_unsupported(const std::string& output) const {
  if (refused_names_.empty()) return;
  const auto any_is = [&](std::string_view name) {
    return std::ranges::count(refused_names_, name) > 0;
  };
  // One works in place, and another does nothing without -b.
  const std::string files = any_is("--vm-time-correlation")
                                ? "-f -i " + shell_word(output)
                                : fmt::format("-i {} -o {}", shell_word(output),
                                              shell_word(output == "-" ? output : output + ".2"));
  throw UsageError(
      fmt::format("{} is not supported; leave it out, and afterwards run: perf inject {}{} {}",
                  fmt::join(refused_names_, ", "), any_is("--known-build-ids") ? "-b " : "",
                  fmt::join(refused_words_, " "), files));
}

}  // namespace jitinject::cli
