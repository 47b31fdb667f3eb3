#include "launch/command_words.h"

#include <fcntl.h>

#include <array>
#include <fstream>

#include "base/text.h"
#include "io/paths.h"

namespace jitinject::launch {

namespace fs = std::filesystem;

Arguments mentioned_words(const Arguments& command) {
  Arguments words = command;
  const auto add = [&](std::string_view text, std::string_view separators) {
    for (const std::string_view word : split(text, separators)) {
      if (word != text) words.emplace_back(word);
    }
  };
  for (const std::string& argument : command) add(argument, " \t\n;&|()<>'\"");
  if (const std::optional<fs::path> program = find_program(command.front())) {
    std::array<char, 256> line{};
    std::ifstream(*program).get(line.data(), line.size());
    if (const std::string_view text = line.data(); text.starts_with("#!")) add(text, "#! \t\r");
  }
  return words;
}

std::map<io::FileId, std::string> files_of(const Arguments& command) {
  std::map<io::FileId, std::string> files;
  if (command.empty()) return files;
  const auto add = [&](const fs::path& path, const std::string& role) {
    if (const std::optional<io::FileId> id = io::id_at(path)) files.emplace(*id, role);
  };
  for (const std::string& word : mentioned_words(command)) {
    add(word, "named in the command");
    add(word.substr(word.find_first_of("=@") + 1), "named in the command");
  }
  if (const std::optional<fs::path> program = find_program(command.front()))
    add(*program, "the program");
  for (const fs::path& link : io::entries_of("/proc/self/fd")) {
    const int descriptor = parse_number<int>(link.filename().string()).value_or(-1);
    if (fcntl(descriptor, F_GETFD) == 0) add(link, "a redirection of the program");
  }
  return files;
}

}  // namespace jitinject::launch
