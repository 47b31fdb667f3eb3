#include "launch/attached_jvm.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "io/paths.h"
#include "io/untrusted.h"
#include "jitdump/perf_map.h"
#include "launch/libraries.h"
#include "preload/protocol.h"

namespace jitinject::launch {
namespace {

namespace fs = std::filesystem;
using jitdump::MapEntry;

// The lines of both maps, but for those at addresses that have changed hands. Nothing says when
// they did, so a sample there could be of either.
std::string agreed_lines(Bytes first, Bytes last) {
  std::vector<MapEntry> entries = jitdump::parse_perf_map(first).entries;
  std::ranges::copy(jitdump::parse_perf_map(last).entries, std::back_inserter(entries));
  const auto fields = [](const MapEntry& entry) {
    return std::tie(entry.address, entry.size, entry.name);
  };
  std::ranges::sort(entries, {}, fields);
  entries.erase(std::ranges::unique(entries, {}, fields).begin(), entries.end());
  std::string text;
  u64 taken_up_to = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    const auto& [address, size, name] = entries[i];
    const u64 end = saturating_add(address, size);
    if (address >= taken_up_to && (i + 1 == entries.size() || entries[i + 1].address >= end))
      text += fmt::format("{:x} {:x} {}\n", address, size, name);
    taken_up_to = std::max(taken_up_to, end);
  }
  return text;
}

void request_map(const Jvm& jvm) { ask(jvm, {"jcmd", "Compiler.perfmap"}); }

}  // namespace

AttachedJvm::~AttachedJvm() {
  if (folder_.empty() || is_kept_) return;
  try {
    const AsUserOf user(jvm_);
    fs::remove_all(folder_);
  } catch (const std::exception&) {
    return;  // It has gone with its container.
  }
}

fs::path AttachedJvm::its_path(const std::string& name) const {
  return "/tmp" / folder_.filename() / name;
}

// Releases differ in how they say that an agent has failed, so the dump is the proof.
void AttachedJvm::load_agent() {
  if (kAgentLibrary.empty()) throw Error("", "this jitinject was built without a JDK");
  agent_lock_ = put_agent_in(folder_);
  const std::string options =
      std::string(jvm_.has_non_safepoints ? preload::kAllPlacesKnown : "") + its_path("").string();
  const std::string said =
      ask(jvm_, {"load", its_path(std::string(preload::kAgentName)), "true", options});
  const std::string name = fmt::format("jit-{}.dump", jvm_.inner_pid);
  if (!io::id_at(folder_ / name)) throw Error("", said);
  dump_ = its_path(name);
}

Buffer AttachedJvm::read_map() const {
  const fs::path path = jvm_.tmp / jitdump::perf_map_name(jvm_.inner_pid);
  const std::optional<io::File> file = io::open_untrusted(path, {.recording_owner = jvm_.user});
  if (!file) throw Error(path.string(), "it has written no map");
  return file->read_up_to(0, file->size());
}

std::optional<std::string> AttachedJvm::begin() {
  std::string cause;
  try {
    const AsUserOf user(jvm_);
    folder_ = io::make_unique_folder(jvm_.tmp, "jitdumps-");
    try {
      load_agent();
      if (jvm_.has_non_safepoints) return std::nullopt;
      return fmt::format(
          "the JVM (pid {}) knows the lines of its present code only at calls and at the ends of "
          "loops, and a method that was inlined without those counts for its caller. For all of "
          "them, start it with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
          jvm_.pid);
    } catch (const NoAnswer&) {
      throw;  // Asking for a map would only double the wait.
    } catch (const Error& error) {
      cause = error.cause();
    }
    agent_lock_.reset();
    request_map(jvm_);
    first_map_ = read_map();
  } catch (const Error& error) {
    return fmt::format(
        "the JVM (pid {}) neither loads our agent nor writes a map, so its methods will have no "
        "names: {}. Start it under `jitinject record`",
        jvm_.pid, cause.empty() ? error.cause() : cause);
  }
  return fmt::format(
      "the JVM (pid {}) does not load our agent, so it will have no lines, and no inlined or "
      "interpreted methods: {}",
      jvm_.pid, cause);
}

std::optional<std::string> AttachedJvm::finish() {
  if (!first_map_) return std::nullopt;
  const Buffer first = std::move(*first_map_);
  first_map_.reset();
  try {
    const AsUserOf user(jvm_);
    if (kill(jvm_.pid, 0) == 0) request_map(jvm_);
    const std::string name = jitdump::perf_map_name(jvm_.inner_pid);
    create_readable(folder_ / name, text_bytes(agreed_lines(first, read_map())));
    map_ = its_path(name);
    return std::nullopt;
  } catch (const Error& error) {
    return fmt::format(
        "the JVM (pid {}) wrote no map after the recording, so its newest code has no names: {}",
        jvm_.pid, error.cause());
  }
}

}  // namespace jitinject::launch
