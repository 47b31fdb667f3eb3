#pragma once

#include <memory>

#include "base/passes.h"
#include "flags.h"

namespace jitinject::cli {

enum ExitCode : unsigned char { kSuccess = 0, kFailure = 1, kUsage = 2, kTooFewNamed = 3 };

struct Description {
  std::string name;  // empty for the main command
  std::vector<std::string> usages;
  std::string summary;
};

// A subcommand. Its flags write to its members, and run() acts on them.
class Command {
 public:
  virtual ~Command() = default;
  virtual Description description() const = 0;
  virtual std::vector<Flag> flags() = 0;
  // Takes the arguments that are not flags. Throws UsageError if the whole makes no sense.
  virtual void accept(const Arguments& operands) = 0;
  virtual ExitCode run(Passes& passes) = 0;
};

// `as_perf` if the command line is in perf's form, with perf's defaults.
std::unique_ptr<Command> make_inject_command(bool as_perf);
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_image_command();
std::unique_ptr<Command> make_address_command();

// The main command first.
std::vector<std::unique_ptr<Command>> all_commands();

// The flags that every command has.
struct CommonFlags {
  unsigned threads = 0;
  bool timings = false;
  bool help = false;
  bool version = false;

  // The command's flags, then these.
  std::vector<Flag> with(Command& command);
};

struct Example {
  std::string_view command;
  std::string_view purpose;
};
std::vector<Example> examples();
std::string help_text(Command& command);
std::string_view version();

}  // namespace jitinject::cli
