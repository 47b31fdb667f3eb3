#include "recording/recorded_command.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "base/append.h"
#include "base/text.h"

namespace jitinject::recording {
namespace {

constexpr std::string_view kExitPrefix = "exit-1=";

using CommandWords = std::span<const std::string>;

CommandWords after_dashes(CommandWords words) {
  const auto dashes = std::ranges::find(words, "--");
  return dashes == words.end() ? CommandWords() : CommandWords(dashes + 1, words.end());
}

bool is_sentinel(CommandWords workload) {
  return workload.size() > 3 && workload[3] == kSentinelName;
}

// Stored recordings of release 0.1.0 have "jitinject --internal-launcher NUMBERS COMMAND...".
bool is_launcher(CommandWords workload) {
  return workload.size() > 3 && workload[1] == "--internal-launcher";
}

std::string without_folder(std::string_view path) { return std::filesystem::path(path).filename(); }

}  // namespace

bool is_made_by_record(const perfdata::Header& header) {
  const std::vector<std::string> words = header.command_line();
  return is_sentinel(after_dashes(words)) || is_launcher(after_dashes(words));
}

void add_note(std::string_view prefix, const std::string& text, perfdata::Header& header) {
  std::vector<std::string> words = header.command_line();
  const auto sentinel = std::ranges::find(words, kSentinelName);
  if (sentinel == words.end()) return;  // perf was killed before it wrote its header.
  words.insert(sentinel + 1, std::string(prefix) + text);

  Buffer& feature = header.features[perfdata::feature::kCmdline] = {};
  append<u32>(feature, words.size());
  for (const std::string& each : words) {
    const size_t size = align_up(each.size() + 1, 64);  // as perf pads them
    append<u32>(feature, size);
    append_bytes(feature, text_bytes(each));
    feature.resize(feature.size() + size - each.size());
  }
}

std::string note_in(const perfdata::Header& header, std::string_view prefix) {
  const std::vector<std::string> words = header.command_line();
  for (auto word = std::ranges::find(words, kSentinelName); word != words.end() && *word != "--";
       ++word) {
    if (word->starts_with(prefix)) return word->substr(prefix.size());
  }
  return {};
}

void note_exit_status(u8 status, perfdata::Header& header) {
  if (status != 0) add_note(kExitPrefix, std::to_string(status), header);
}

u8 exit_status_in(const perfdata::Header& header) {
  return parse_number<u8>(note_in(header, kExitPrefix)).value_or(0);
}

std::string name_of_program(const Recording& recording) {
  const std::vector<std::string> words = recording.header().command_line();
  const CommandWords workload = after_dashes(words);
  if (is_launcher(workload)) return without_folder(workload[3]);
  if (is_sentinel(workload))
    return after_dashes(workload).empty() ? "" : without_folder(after_dashes(workload).front());
  // perf needs no `--`, so one may as well be the program's. The program is therefore the first
  // word that names one which the recording saw start.
  std::set<std::string_view> started;
  for (const model::Process& process : recording.processes().all()) {
    if (process.before_exec) started.insert(process.name);
  }
  for (const model::Mapping& mapping : recording.processes().mappings()) {
    if (mapping.is_program) started.insert(mapping.path.substr(mapping.path.rfind('/') + 1));
  }
  const auto program =
      std::find_if(words.begin() + !words.empty(), words.end(),
                   [&](const std::string& word) { return started.contains(without_folder(word)); });
  if (program != words.end()) return without_folder(*program);
  return workload.empty() ? "" : without_folder(workload.front());
}

}  // namespace jitinject::recording
