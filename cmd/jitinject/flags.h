// A command's flags as data, from which come its parser, its help, the manual and the completions.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace jitinject::cli {

using Arguments = std::vector<std::string>;
using Text = const std::string&;  // a flag's value

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Flag {
  enum Value : unsigned char { kNone, kRequired, kAfterEquals };

  std::string name;  // without dashes
  char letter = 0;
  Value value = kNone;
  std::string placeholder;
  std::string help;  // If empty, the flag is not listed.
  // Called each time the flag is given, with its value or "". Throws UsageError for a bad one.
  std::function<void(const std::string&)> take;

  // As the help shows it: "-o, --output FILE".
  std::string spelling() const;
};

Flag make_switch(std::string name, char letter, std::string help, bool& target);
Flag make_option(std::string name, char letter, std::string placeholder, std::string help,
                 std::function<void(const std::string&)> take);
Flag make_option(std::string name, char letter, std::string placeholder, std::string help,
                 std::string& target);

// Calls the flags that `arguments` give, and returns the other arguments.
Arguments parse_flags(const std::vector<Flag>& flags, const Arguments& arguments);

}  // namespace jitinject::cli
