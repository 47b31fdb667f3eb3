// The word is "blocked-1=BEGIN,END,PID:TID:STATE:FUNCTION,...", where 1 is its version.
#include "recording/blocked_threads.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/append.h"
#include "base/text.h"
#include "recording/recorded_command.h"

namespace jitinject::recording {
namespace {

constexpr std::string_view kBlockedPrefix = "blocked-1=";

}  // namespace

void add_to_command_line(const BlockedThreads& blocked, perfdata::Header& header) {
  std::string word = fmt::format("{},{}", blocked.times.begin, blocked.times.end);
  for (const auto& [pid, tid, state, function] : blocked.threads)
    word += fmt::format(",{}:{}:{}:{}", pid, tid, state, function);
  add_note(kBlockedPrefix, word, header);
}

std::optional<BlockedThreads> blocked_threads_in(const perfdata::Header& header) {
  const std::string note = note_in(header, kBlockedPrefix);
  const auto parts = split(note, ",");
  if (parts.size() < 2) return std::nullopt;
  BlockedThreads blocked{
      {parse_number<u64>(parts[0]).value_or(0), parse_number<u64>(parts[1]).value_or(0)}};
  for (const std::string_view part : std::span(parts).subspan(2)) {
    const auto fields = split(part, ":");
    if (fields.size() < 3) continue;
    blocked.threads.push_back({parse_number<u32>(fields[0]).value_or(0),
                               parse_number<u32>(fields[1]).value_or(0), fields[2].front(),
                               std::string(fields.size() > 3 ? fields[3] : "")});
  }
  return blocked.times.begin < blocked.times.end ? std::optional(std::move(blocked)) : std::nullopt;
}

}  // namespace jitinject::recording
