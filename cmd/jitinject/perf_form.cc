#include "perf_form.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace jitinject::cli {
namespace {

enum class Support : unsigned char { kOurs, kNoEffect, kRefused };

struct PerfOption {
  std::string_view name;
  Support support;
  Flag::Value value = Flag::kNone;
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
    PerfOption{"vmlinux", Support::kNoEffect, Flag::kRequired, 'k'},
    PerfOption{"ignore-vmlinux", Support::kNoEffect},
    PerfOption{"kallsyms", Support::kNoEffect, Flag::kRequired},
    PerfOption{"guestmount", Support::kNoEffect, Flag::kRequired},
    PerfOption{"unwind-style", Support::kNoEffect, Flag::kRequired},
    PerfOption{"known-build-ids", Support::kRefused, Flag::kRequired},
    PerfOption{"mmap2-buildids", Support::kRefused, Flag::kNone, 'B'},
    PerfOption{"mmap2-buildid-all", Support::kRefused},
    PerfOption{"sched-stat", Support::kRefused, Flag::kNone, 's'},
    PerfOption{"itrace", Support::kRefused, Flag::kAfterEquals},
    PerfOption{"strip", Support::kRefused},
    PerfOption{"vm-time-correlation", Support::kRefused, Flag::kAfterEquals},
    PerfOption{"guest-data", Support::kRefused, Flag::kRequired},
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

std::string written_out(const std::string& name, const std::vector<Flag>& flags) {
  if (std::ranges::count(flags, name, &Flag::name)) return name;
  std::vector<std::string_view> matches;
  for (const PerfOption& option : kPerfOptions) {
    if (option.name.starts_with(name)) matches.push_back(option.name);
  }
  if (matches.size() > 1)
    throw UsageError(fmt::format("--{} could be --{}", name, fmt::join(matches, " or --")));
  return matches.empty() ? name : std::string(matches.front());
}

// Each returns whether the next word is this one's value.
bool read_long_option(const std::string& word, std::string_view next,
                      const std::vector<Flag>& flags, PerfForm& form) {
  const size_t equals = std::min(word.find('='), word.size());
  std::string name = written_out(word.substr(2, equals - 2), flags);
  // With a value, it is not our switch, but short for perf's option.
  if (name == "unwind" && (equals < word.size() || next == "libdw" || next == "libunwind"))
    name = "unwind-style";
  form.arguments.push_back("--" + name + word.substr(equals));
  form.has_jit |= name == "jit";
  const auto flag = std::ranges::find(flags, name, &Flag::name);
  return flag != flags.end() && flag->value == Flag::kRequired && equals == word.size();
}

bool read_short_options(const std::string& word, const std::vector<Flag>& flags, PerfForm& form) {
  form.arguments.push_back(word);
  for (size_t at = 1; at < word.size(); ++at) {
    form.has_jit |= word[at] == 'j';
    const auto flag = std::ranges::find(flags, word[at], &Flag::letter);
    if (flag != flags.end() && flag->value == Flag::kRequired) return at + 1 == word.size();
  }
  return false;
}

}  // namespace

std::optional<PerfForm> read_perf_form(const Arguments& arguments, const std::vector<Flag>& flags) {
  PerfForm form;
  std::span<const std::string> rest = arguments;
  form.has_subcommand = take_subcommand(rest, form.arguments);
  bool is_value = false;
  bool options_ended = false;
  for (size_t at = 0; at < rest.size(); ++at) {
    const std::string& word = rest[at];
    const std::string next = at + 1 < rest.size() ? rest[at + 1] : "";
    options_ended |= !is_value && word == "--";
    if (std::exchange(is_value, false) || options_ended || !word.starts_with('-')) {
      form.arguments.push_back(word);
    } else {
      is_value = word.starts_with("--") ? read_long_option(word, next, flags, form)
                                        : read_short_options(word, flags, form);
    }
  }
  return form.has_jit || form.has_subcommand ? std::optional(form) : std::nullopt;
}

void OtherPerfOptions::add_to(std::vector<Flag>& flags) {
  for (const PerfOption& option : kPerfOptions) {
    if (option.support == Support::kOurs) continue;
    flags.push_back({std::string(option.name), option.letter, option.value, "", "",
                     [this, &option](const std::string& value) {
                       const std::string name = fmt::format("--{}", option.name);
                       if (option.support == Support::kNoEffect) {
                         without_effect_.push_back(name);
                         return;
                       }
                       refused_names_.push_back(
                           option.letter ? fmt::format("{} (-{})", name, option.letter) : name);
                       refused_words_.push_back(value.empty() ? name
                                                              : name + "=" + shell_word(value));
                     }});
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
