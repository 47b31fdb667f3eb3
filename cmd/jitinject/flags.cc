// The only file that includes CLI11, which is slow to compile.
#include "flags.h"

#include <CLI/CLI.hpp>

namespace jitinject::cli {

std::string Flag::spelling() const {
  std::string text = (letter ? std::string{'-', letter, ',', ' '} : "") + "--" + name;
  if (value == kRequired) text += " " + placeholder;
  if (value == kAfterEquals) text += "[=" + placeholder + "]";
  return text;
}

Flag make_switch(std::string name, char letter, std::string help, bool& target) {
  return {std::move(name), letter,
          Flag::kNone,     "",
          std::move(help), [&target](const std::string&) { target = true; }};
}

Flag make_option(std::string name, char letter, std::string placeholder, std::string help,
                 std::function<void(const std::string&)> take) {
  return {std::move(name),        letter,          Flag::kRequired,
          std::move(placeholder), std::move(help), std::move(take)};
}

Flag make_option(std::string name, char letter, std::string placeholder, std::string help,
                 std::string& target) {
  return make_option(std::move(name), letter, std::move(placeholder), std::move(help),
                     [&target](const std::string& value) {
                       if (value.empty()) throw UsageError("the value is empty");
                       target = value;
                     });
}

Arguments parse_flags(const std::vector<Flag>& flags, const Arguments& arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::map<const CLI::Option*, std::pair<const Flag*, size_t>> known;
  for (const Flag& flag : flags) {
    const std::string names =
        (flag.letter ? std::string{'-', flag.letter, ','} : "") + "--" + flag.name;
    CLI::Option* option =
        flag.value == Flag::kRequired ? app.add_option(names)->expected(1) : app.add_flag(names);
    known[option->take_all()] = {&flag, 0};
  }
  const auto end_of_flags = std::ranges::find(arguments, "--");
  try {
    app.parse(Arguments(std::make_reverse_iterator(end_of_flags), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  // In the order given, so that of two flags that disagree the later wins.
  for (const CLI::Option* option : app.parse_order()) {
    auto& [flag, taken] = known.at(option);
    std::string value = option->results().at(taken++);
    if (flag->value != Flag::kRequired && value == "true") value.clear();
    try {
      if (flag->value == Flag::kNone && !value.empty()) throw UsageError("it takes no value");
      flag->take(value);
    } catch (const UsageError& error) {
      throw UsageError("--" + flag->name + ": " + error.what());
    }
  }

  Arguments others = app.remaining();
  for (const std::string& other : others) {
    if (other.size() > 1 && other.starts_with('-')) throw UsageError("unknown option " + other);
  }
  if (end_of_flags != arguments.end())
    others.insert(others.end(), end_of_flags + 1, arguments.end());
  return others;
}

}  // namespace jitinject::cli
