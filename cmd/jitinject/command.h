#pragma once

#include <CLI/CLI.hpp>

#include "base/passes.h"
#include "values.h"

namespace jitinject::cli {

// `record` also passes on its program's.
enum ExitCode : u8 {
  kSuccess = 0,
  kFailure = 1,
  kUsage = 2,
  kGateFailed = 3,
  kCannotTell = 4,
  kCannotRun = 126,
  kNotFound = 127
};

// Its constructor adds its options, which write to its members, and run() acts on them. The help,
// the man page and the completions are all made from those options.
class Command : public CLI::App {
 public:
  // Throws CLI::ParseError, which for --help and --version is a CLI::Success.
  virtual void read(const Arguments& arguments);
  // Takes the arguments that are not options. Throws UsageError if the whole makes no sense.
  virtual void accept(const Arguments& operands) = 0;
  virtual ExitCode run(Passes& passes) = 0;

  // An option that may be repeated. `take` gets each value in turn, and may throw UsageError.
  CLI::Option* add_value(const std::string& names, const std::string& placeholder,
                         const std::string& text, const std::function<void(Text)>& take);
  // The last value wins. An empty one is refused.
  CLI::Option* add_value(const std::string& names, const std::string& placeholder,
                         const std::string& text, std::string& target);

  std::vector<std::string> usages;
  unsigned threads = 0;
  bool timings = false;
  bool verbose = false;
  bool shows_progress = true;

 protected:
  // The main command has no name.
  Command(const std::string& name, std::vector<std::string> its_usages, const std::string& summary);
  void add_verbose_flag();
  // Last, because the help lists options in the order in which they were added.
  void add_common_flags();
};

std::unique_ptr<Command> make_inject_command();
std::unique_ptr<Command> make_record_command();
std::unique_ptr<Command> make_top_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_image_command();
std::unique_ptr<Command> make_address_command();

struct Subcommand {
  std::string_view name;
  std::unique_ptr<Command> (*make)();
};

// Only the first argument can name a command. CLI11 would take the word from anywhere, though
// later it is the name of a file.
inline constexpr std::array kSubcommands{
    Subcommand{"record", make_record_command},  Subcommand{"top", make_top_command},
    Subcommand{"diff", make_diff_command},      Subcommand{"export", make_export_command},
    Subcommand{"check", make_check_command},    Subcommand{"image", make_image_command},
    Subcommand{"address", make_address_command}};

// Command lines, and what each is for.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kExamples{
    {{"jitinject perf.data -o perf.jit.data", "name the JIT frames, for perf report"},
     {"jitinject --jit -i perf.data -o perf.jit.data", "the same, as perf inject spells it"},
     {"jitinject record -- node app.js", "record and name in one step"},
     {"jitinject top perf.data", "list the hot functions"},
     {"jitinject diff base.data new.data", "say what got slower"},
     {"jitinject export perf.data -o profile.html", "draw a flame graph"},
     {"jitinject check perf.data", "explain any frames that have no name"}}};

std::vector<const CLI::Option*> listed_options(const CLI::App& command);
inline bool needs_value(const CLI::Option& option) { return option.get_items_expected_min() > 0; }
// As the help shows it: "-o, --output FILE".
std::string spelling_of(const CLI::Option& option);

}  // namespace jitinject::cli
