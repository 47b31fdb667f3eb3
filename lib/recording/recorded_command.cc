#include "recording/recorded_command.h"

#include <algorithm>
#include <filesystem>

namespace jitinject::recording {

std::vector<std::string> recorded_command(const perfdata::Header& header) {
  std::vector<std::string> words = header.command_line();
  if (words.empty()) return words;
  words.front() = std::filesystem::path(words.front()).filename();
  if (const auto end = std::ranges::find(words, "--"); end != words.end())
    words.erase(words.begin(), end + 1);
  if (words.size() > 3 && words[1] == kLauncherWord) words.erase(words.begin(), words.begin() + 3);
  return words;
}

}  // namespace jitinject::recording
