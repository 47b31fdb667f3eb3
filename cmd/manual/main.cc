// Prints the man page or a shell's completion, from the flags that the program parses.
// The build runs it; it is not installed.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <ranges>

#include "command.h"
#include "runtimes/runtimes.h"

namespace jitinject::cli {
namespace {

using Commands = std::vector<std::unique_ptr<Command>>;  // The main one is first.

std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

// A line may break after any comma, since a list of flags can be wider than the page.
std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char c : escaped(text, "-")) out += c == ',' ? ",\\:" : std::string(1, c);
  return out;
}

constexpr std::string_view kManEnd = R"(.SH EXIT STATUS
.TP
0
Success, perhaps with warnings.
.TP
1
An input could not be read, or an output not written. No file is left behind.
.TP
2
The command line is wrong, or has an option of perf inject that is not supported.
.TP
3
The outputs were written, but \-\-min\-named was not met,
\-\-fail\-on found what it names, or \-\-fail\-above found a regression.
.TP
4
The runs that \-\-fail\-above got cannot tell whether there is a regression.
.PP
jitinject record exits as its program did, unless that was 0.
.SH ENVIRONMENT
.TP
PERF_BUILDID_DIR
The build-id cache.
.TP
TMPDIR
Where standard input and decompressed data are kept during a run.
.SH NOTES
Called through a link named perf, jitinject handles perf inject \-\-jit,
and runs the next perf on PATH for everything else.
Such a link is installed in libexec/jitinject.
.SH SEE ALSO
.BR perf\-record (1),
.BR perf\-inject (1),
.BR perf\-report (1)
)";

std::string runtimes_section() {
  std::string out =
      ".SH RUNTIMES\nWhat jitinject record adds to the environment or the command, where the "
      "runtime accepts it.\n";
  for (const runtimes::Runtime& runtime : runtimes::all()) {
    std::vector<std::string> additions;
    for (const runtimes::Setting& setting : runtime.settings) {
      if (!setting.variable.empty() && !setting.is_only_without_agent)
        additions.push_back(roff(fmt::format("{}={}", setting.variable, setting.value)));
    }
    if (!runtime.flag.words.empty()) additions.push_back(roff(runtime.flag.words));
    if (!additions.empty())
      out += fmt::format(".TP\n{}\n{}\n", roff(runtime.name), fmt::join(additions, "\n.br\n"));
  }
  return out;
}

std::string man_page(const Commands& commands) {
  // A line of one long word cannot be justified. groff 1.23 sets the mode from AD at each
  // paragraph.
  std::string out = fmt::format(
      ".TH JITINJECT 1 \"\" \"{}\"\n.ds AD l\n.ad l\n.SH NAME\n"
      "jitinject \\- name the JIT frames of a perf recording\n.SH SYNOPSIS\n.nf\n",
      commands.front()->version());
  for (const auto& command : commands) {
    for (const std::string& usage : command->usages)
      out += "\\fBjitinject\\fR " + roff(usage) + '\n';
  }
  out += ".fi\n";
  for (const auto& command : commands) {
    const std::string& name = command->get_name();
    out += name.empty() ? ".SH DESCRIPTION\n" : ".SH jitinject " + name + '\n';
    out += roff(command->get_description()) + '\n';
    for (const CLI::Option* option : listed_options(*command)) {
      out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(spelling_of(*option)),
                         roff(option->get_description()));
    }
  }
  out += runtimes_section() + ".SH EXAMPLES\n";
  for (const auto& [command, purpose] : kExamples)
    out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(command), roff(purpose));
  return out.append(kManEnd);
}

// The main command's branch of a shell `case` comes last, and takes whatever is left.
template <class Branch>
std::string case_branches(const Commands& commands, const Branch& branch) {
  std::string out;
  for (const auto& command : std::views::reverse(commands)) {
    out += fmt::format("    {})\n      {}\n      ;;\n",
                       command->get_name().empty() ? "*" : command->get_name(), branch(*command));
  }
  return out;
}

std::string command_names() {
  std::string names = "inject";
  for (const Subcommand& each : kSubcommands) names += fmt::format(" {}", each.name);
  return names;
}

std::string bash_completion(const Commands& commands) {
  const std::string branches = case_branches(commands, [](const Command& command) {
    std::vector<std::string> words;
    for (const CLI::Option* option : listed_options(command)) words.push_back(option->get_name());
    return fmt::format("words='{}'", fmt::join(words, " "));
  });
  return fmt::format(R"(# shellcheck shell=bash
_jitinject() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words
  case ${{COMP_WORDS[1]}} in
{}  esac
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -f -W '{}' -- "$word")
  fi
}}
complete -o default -o filenames -F _jitinject jitinject
)",
                     branches, command_names());
}

std::string zsh_specification(const CLI::Option& option) {
  const bool is_required = needs_value(option);
  const std::string& optional = option.get_option_text();  // such as "[=LEVEL]"
  std::string tail = "[" + escaped(option.get_description(), "[]:") + "]";
  std::string after_name;
  if (is_required) {
    const std::string placeholder = option.get_type_name();
    const std::string_view files = placeholder.starts_with("FILE") ? "_files" : " ";
    tail += fmt::format(":{}:{}", escaped(placeholder, ":"),
                        placeholder == "DIR" ? "_files -/" : files);
    after_name = "=";
  } else if (!optional.empty()) {
    tail += fmt::format(":{}: ", optional.substr(2, optional.size() - 3));
    after_name = "=-";
  }
  const auto quoted = [](const std::string& text) { return '"' + escaped(text, "\"$`") + '"'; };
  std::string forms = quoted('*' + option.get_name() + after_name + tail);
  for (const std::string& letter : option.get_snames())
    forms += ' ' + quoted(fmt::format("*-{}{}{}", letter, is_required ? "+" : "", tail));
  return forms;
}

std::string zsh_completion(const Commands& commands) {
  const std::string branches = case_branches(commands, [](const Command& command) {
    std::string call = "_arguments -s";
    for (const CLI::Option* option : listed_options(command))
      call += " \\\n        " + zsh_specification(*option);
    return call + " \\\n        '*:file:_files'";
  });
  return fmt::format(
      "#compdef jitinject\n(( CURRENT == 2 )) && compadd {}\ncase $words[2] in\n{}esac\n",
      command_names(), branches);
}

}  // namespace
}  // namespace jitinject::cli

int main(int argc, char** argv) try {
  namespace cli = jitinject::cli;
  const std::string_view kind = argc == 2 ? argv[1] : "";
  cli::Commands commands;
  commands.push_back(cli::make_inject_command());
  for (const cli::Subcommand& each : cli::kSubcommands) commands.push_back(each.make());
  std::string text;
  if (kind == "man") text = cli::man_page(commands);
  if (kind == "bash") text = cli::bash_completion(commands);
  if (kind == "zsh") text = cli::zsh_completion(commands);
  if (text.empty()) throw cli::UsageError("usage: jitinject-manual man|bash|zsh");
  fmt::print("{}", text);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
