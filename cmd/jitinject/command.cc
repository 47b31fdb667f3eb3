#include "command.h"

#include <fmt/format.h>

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

class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string /*name*/,
                        CLI::AppFormatMode /*mode*/) const override {
    const bool is_main = app->get_name().empty();
    std::string text;
    if (is_main) {
      text = "Examples:\n";
      for (const auto& [line, purpose] : kExamples)
        text += fmt::format("  {:<47}# {}\n", line, purpose);
      text += '\n';
    }
    text += "Usage:\n";
    for (const std::string& usage : dynamic_cast<const Command&>(*app).usages)
      text += "  jitinject " + usage + '\n';
    text += '\n' + app->get_description() + '\n';
    if (is_main) {
      text += "\nCommands, each with its own --help:\n";
      for (const Subcommand& each : kSubcommands)
        text += help_row(std::string(each.name), each.make()->get_description());
    }
    return text + make_group("Options", false, listed_options(*app));
  }

  std::string make_option(const CLI::Option* option, bool /*is_positional*/) const override {
    return help_row(spelling_of(*option), option->get_description());
  }
};

}  // namespace

Command::Command(const std::string& name, std::vector<std::string> its_usages,
                 const std::string& summary)
    : CLI::App(summary, name), usages(std::move(its_usages)) {
  formatter(std::make_shared<HelpFormatter>());
  option_defaults()->disable_flag_override();
  allow_extras();
}

CLI::Option* Command::add_value(const std::string& names, const std::string& placeholder,
                                const std::string& text, const std::function<void(Text)>& take) {
  return add_option(names, CLI::callback_t{}, text)
      ->type_name(placeholder)
      ->trigger_on_parse()
      ->each(take);
}

CLI::Option* Command::add_value(const std::string& names, const std::string& placeholder,
                                const std::string& text, std::string& target) {
  return add_value(names, placeholder, text, [&target](Text value) {
    if (value.empty()) throw UsageError("the value is empty");
    target = value;
  });
}

void Command::add_verbose_flag() {
  add_flag("-v,--verbose", verbose, "Print a summary even if standard error is no terminal.");
}

void Command::add_common_flags() {
  constexpr u64 kMaxThreads = 1024;
  add_value("--threads", "N", "Use this many threads. The default is one for each core.",
            [this](Text value) { threads = parse_count(value, 1, kMaxThreads); });
  add_flag("--timings", timings, "Print the wall and CPU time of each pass.");
  set_help_flag("-h,--help", "Print this help.");
  set_version_flag("--version", "jitinject " JITINJECT_VERSION, "Print the version.");
}

void Command::read(const Arguments& arguments) {
  const auto end_of_options = std::ranges::find(arguments, "--");
  parse(Arguments(std::make_reverse_iterator(end_of_options), arguments.rend()));
  Arguments operands = remaining();
  for (const std::string& word : operands) {
    if (word.size() > 1 && word.starts_with('-')) throw UsageError("unknown option " + word);
  }
  if (end_of_options != arguments.end())
    operands.insert(operands.end(), end_of_options + 1, arguments.end());
  accept(operands);
}

std::vector<const CLI::Option*> listed_options(const CLI::App& command) {
  return command.get_options(
      [](const CLI::Option* option) { return !option->get_group().empty(); });
}

std::string spelling_of(const CLI::Option& option) {
  std::string text = "--" + option.get_lnames().front() + option.get_option_text();
  if (needs_value(option)) text += ' ' + option.get_type_name();
  return option.get_snames().empty() ? text : '-' + option.get_snames().front() + ", " + text;
}

}  // namespace jitinject::cli
