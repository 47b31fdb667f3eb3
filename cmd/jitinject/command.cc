#include "command.h"

#include <fmt/format.h>

#include "values.h"

namespace jitinject::cli {
namespace {

// Two columns, the right one wrapped.
std::string help_row(const std::string& left, std::string_view right) {
  constexpr size_t kIndent = 28;
  constexpr size_t kWidth = 100 - kIndent;
  std::string text = fmt::format("  {:<{}}  ", left, kIndent - 4);
  while (right.size() > kWidth && right.rfind(' ', kWidth) != std::string_view::npos) {
    const size_t space = right.rfind(' ', kWidth);
    text += fmt::format("{}\n{:{}}", right.substr(0, space), "", kIndent);
    right.remove_prefix(space + 1);
  }
  return text + std::string(right) + '\n';
}

}  // namespace

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_inject_command(false));
  commands.push_back(make_check_command());
  commands.push_back(make_export_command());
  commands.push_back(make_image_command());
  commands.push_back(make_address_command());
  return commands;
}

std::vector<Flag> CommonFlags::with(Command& command) {
  constexpr u64 kMaxThreads = 1024;
  std::vector<Flag> flags = command.flags();
  flags.push_back(make_option(
      "threads", 0, "N", "Use this many threads. The default is one for each core.",
      [this](const std::string& value) { threads = parse_count(value, 1, kMaxThreads); }));
  flags.push_back(make_switch("timings", 0, "Print the wall and CPU time of each pass.", timings));
  flags.push_back(make_switch("help", 'h', "Print this help.", help));
  flags.push_back(make_switch("version", 0, "Print the version.", version));
  return flags;
}

std::vector<Example> examples() {
  return {{"jitinject perf.data -o perf.jit.data", "name the JIT frames, for perf report"},
          {"jitinject --jit -i perf.data -o perf.jit.data", "the same, as perf inject spells it"},
          {"jitinject export perf.data -o profile.html", "draw a flame graph"},
          {"jitinject check perf.data", "explain any frames that have no name"}};
}

std::string help_text(Command& command) {
  const Description description = command.description();
  std::string text;
  if (description.name.empty()) {
    text = "Examples:\n";
    for (const auto& [line, purpose] : examples())
      text += fmt::format("  {:<47}# {}\n", line, purpose);
    text += '\n';
  }
  text += "Usage:\n";
  for (const std::string& usage : description.usages) text += "  jitinject " + usage + '\n';
  text += '\n' + description.summary + "\n\n";

  if (description.name.empty()) {
    text += "Commands, each with its own --help:\n";
    for (const std::unique_ptr<Command>& other : all_commands()) {
      if (const Description entry = other->description(); !entry.name.empty())
        text += help_row(entry.name, entry.summary);
    }
    text += '\n';
  }
  text += "Options:\n";
  for (CommonFlags common; const Flag& flag : common.with(command)) {
    if (!flag.help.empty()) text += help_row(flag.spelling(), flag.help);
  }
  return text;
}

std::string_view version() { return JITINJECT_VERSION; }

}  // namespace jitinject::cli
