// Prints the man page or a shell's completion, from the flags that the program parses.
// The build runs it; it is not installed.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <ranges>

#include "command.h"

namespace jitinject::cli {
namespace {

struct Page {
  Description description;
  std::vector<Flag> flags;
};

std::vector<Page> all_pages() {
  std::vector<Page> pages;
  for (const std::unique_ptr<Command>& command : all_commands()) {
    pages.push_back({command->description(), CommonFlags().with(*command)});
    std::erase_if(pages.back().flags, [](const Flag& flag) { return flag.help.empty(); });
  }
  return pages;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

std::string roff(std::string_view text) { return "\\&" + escaped(text, "-"); }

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
The outputs were written, but fewer samples are named than \-\-min\-named asks for.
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

std::string man_page(const std::vector<Page>& pages) {
  std::string out = fmt::format(
      ".TH JITINJECT 1 \"\" \"jitinject {}\"\n.SH NAME\n"
      "jitinject \\- name the JIT frames of a perf recording\n.SH SYNOPSIS\n.nf\n",
      version());
  for (const Page& page : pages) {
    for (const std::string& usage : page.description.usages)
      out += "\\fBjitinject\\fR " + roff(usage) + '\n';
  }
  out += ".fi\n";
  for (const auto& [description, flags] : pages) {
    out +=
        description.name.empty() ? ".SH DESCRIPTION\n" : ".SH jitinject " + description.name + '\n';
    out += roff(description.summary) + '\n';
    for (const Flag& flag : flags)
      out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(flag.spelling()), roff(flag.help));
  }
  out += ".SH EXAMPLES\n";
  for (const auto& [command, purpose] : examples())
    out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(command), roff(purpose));
  return out.append(kManEnd);
}

// The main command's branch of a shell `case` comes last, and takes whatever is left.
template <class Branch>
std::string case_branches(const std::vector<Page>& pages, const Branch& branch) {
  std::string out;
  for (const Page& page : std::views::reverse(pages)) {
    out += fmt::format("    {})\n      {}\n      ;;\n",
                       page.description.name.empty() ? "*" : page.description.name, branch(page));
  }
  return out;
}

std::string command_names(const std::vector<Page>& pages) {
  std::string names = "inject";
  for (const Page& page : std::span(pages).subspan(1)) names += ' ' + page.description.name;
  return names;
}

std::string bash_completion(const std::vector<Page>& pages) {
  const std::string branches = case_branches(pages, [](const Page& page) {
    std::vector<std::string> words;
    words.reserve(page.flags.size());
    for (const Flag& flag : page.flags) words.push_back("--" + flag.name);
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
                     branches, command_names(pages));
}

std::string zsh_specification(const Flag& flag) {
  std::string tail = "[" + escaped(flag.help, "[]:") + "]";
  if (flag.value != Flag::kNone) {
    const std::string_view files = flag.placeholder.starts_with("FILE") ? "_files" : " ";
    tail += fmt::format(":{}:{}", escaped(flag.placeholder, ":"),
                        flag.placeholder == "DIR" ? "_files -/" : files);
  }
  constexpr std::array<std::string_view, 3> kAfterName{"", "=", "=-"};
  const auto quoted = [](const std::string& text) { return '"' + escaped(text, "\"$`") + '"'; };
  std::string long_form = quoted(fmt::format("*--{}{}{}", flag.name, kAfterName[flag.value], tail));
  if (!flag.letter) return long_form;
  return long_form + ' ' +
         quoted(
             fmt::format("*-{}{}{}", flag.letter, flag.value == Flag::kRequired ? "+" : "", tail));
}

std::string zsh_completion(const std::vector<Page>& pages) {
  const std::string branches = case_branches(pages, [](const Page& page) {
    std::string call = "_arguments -s";
    for (const Flag& flag : page.flags) call += " \\\n        " + zsh_specification(flag);
    return call + " \\\n        '*:file:_files'";
  });
  return fmt::format(
      "#compdef jitinject\n(( CURRENT == 2 )) && compadd {}\ncase $words[2] in\n{}esac\n",
      command_names(pages), branches);
}

}  // namespace
}  // namespace jitinject::cli

int main(int argc, char** argv) try {
  namespace cli = jitinject::cli;
  const std::string_view kind = argc == 2 ? argv[1] : "";
  const std::vector<cli::Page> pages = cli::all_pages();
  std::string text;
  if (kind == "man") text = cli::man_page(pages);
  if (kind == "bash") text = cli::bash_completion(pages);
  if (kind == "zsh") text = cli::zsh_completion(pages);
  if (text.empty()) throw cli::UsageError("usage: jitinject-manual man|bash|zsh");
  fmt::print("{}", text);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
