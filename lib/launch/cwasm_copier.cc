// wasmtime keeps a whole .cwasm in anonymous memory, and makes only its .text executable. So its
// ELF header is one page before such a region.
#include "launch/cwasm_copier.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <condition_variable>
#include <fstream>

#include "base/append.h"
#include "base/limits.h"
#include "io/pending_file.h"
#include "launch/perf_command.h"
#include "launch/process_tree.h"

namespace jitinject::launch {
namespace {

namespace fs = std::filesystem;

u64 nanoseconds_now() { return on_perfs_clock(std::chrono::steady_clock::now()); }

// Fewer bytes than asked for where nothing is mapped.
Buffer read_memory(const io::File& memory, Range addresses) {
  Buffer bytes(addresses.size());
  const ssize_t count =
      pread(memory.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(addresses.begin));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

// Of the header, which has the file's size, and of the first code. Nothing unless it may be a
// .cwasm.
std::optional<Fingerprint> fingerprint_of(const io::File& memory, u64 start, u64 text) {
  Buffer bytes = read_memory(memory, Range::sized(start, sizeof(Elf64_Ehdr)));
  if (!wasm::Cwasm::may_start_with(bytes)) return std::nullopt;
  append_bytes(bytes, read_memory(memory, Range::sized(text, kPageSize)));
  return Fingerprint::of_bytes(bytes);
}

}  // namespace

CwasmCopier::CwasmCopier(Plan plan) : plan_(std::move(plan)) {
  try {
    if (proc_has_our_pids()) thread_ = std::jthread(std::bind_front(&CwasmCopier::watch, this));
  } catch (const std::system_error&) {
    return;  // No more threads are allowed, and the recording matters more.
  }
}

// It rests for 200 times as long as it works, but looks at least twice a second.
void CwasmCopier::watch(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  for (; !stop.stop_requested(); ++round_) {
    const u64 start = nanoseconds_now();
    try {
      update_processes();
      for (const pid_t pid : processes_) look_at(pid);
    } catch (const std::exception&) {
      return;  // The system is out of something, and the recording matters more.
    }
    std::erase_if(seen_, [&](const auto& entry) {
      if (entry.second.round != round_) close(entry.second);
      return entry.second.round != round_;
    });
    const std::chrono::nanoseconds rest(200 * (nanoseconds_now() - start));
    sleeper.wait_for(lock, stop, std::clamp<std::chrono::nanoseconds>(rest, 100ms, 400ms),
                     [] { return false; });
  }
}

// Listing them reads all of /proc, which is in vain if no process has been born.
void CwasmCopier::update_processes() {
  std::string load;
  std::getline(std::ifstream("/proc/loadavg"), load);
  const std::string newest = load.substr(load.rfind(' ') + 1);
  if (std::exchange(newest_pid_, newest) == newest && !newest.empty()) return;
  processes_ = plan_.attached;
  for (const pid_t root : plan_.attached.empty() ? std::vector{getpid()} : plan_.attached) {
    for (const Descendant& process : descendants(plan_.bystanders, root))
      processes_.push_back(process.pid);
  }
}

void CwasmCopier::look_at(pid_t pid) {
  const std::vector<Region> regions = regions_of(pid);
  std::optional<io::File> memory;
  for (size_t i = 1; i < regions.size(); ++i) {
    const Region& before = regions[i - 1];
    const u64 text = regions[i].addresses.begin;
    if (regions[i].permissions != "r-xp" || !regions[i].path.empty() || !before.path.empty() ||
        before.addresses.end != text || !before.permissions.starts_with('r'))
      continue;
    if (!memory) {
      const std::string path = fmt::format("/proc/{}/mem", pid);
      memory.emplace(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
    }
    for (const u64 offset : wasm::kTextOffsets) {
      if (offset <= before.addresses.size()) look_at(pid, *memory, text - offset, text);
    }
  }
}

void CwasmCopier::look_at(pid_t pid, const io::File& memory, u64 start, u64 text) {
  const auto known = seen_.find({pid, text});
  if (known != seen_.end() && known->second.round == round_) return;
  const std::optional<Fingerprint> fingerprint = fingerprint_of(memory, start, text);
  if (!fingerprint) return;
  const Identity identity(text, *fingerprint);
  const u64 now = nanoseconds_now();
  if (!files_.contains(identity)) {
    const fs::path path = copy(memory, start);
    // The guest may have been dropped meanwhile.
    if (std::error_code ignored; fingerprint_of(memory, start, text) != fingerprint) {
      fs::remove(path, ignored);
      return;
    }
    files_[identity] = path;
  }
  if (files_[identity].empty()) return;
  add_hints(pid);

  if (known != seen_.end()) {
    Seen& seen = known->second;
    if (seen.identity == identity && now - seen.sighting.last < jit::Sighting::kLongestGap) {
      seen.sighting.last = now;
      seen.round = round_;
      return;
    }
    close(seen);
  }
  seen_[{pid, text}] = {{static_cast<u32>(pid), text, now, now}, identity, round_};
}

// What is not needed stays a hole. The path is empty if it fails.
fs::path CwasmCopier::copy(const io::File& memory, u64 start) {
  const auto read = [&](Range part) {
    return read_memory(memory, Range::sized(start + part.begin, part.size()));
  };
  const std::vector<Range> parts = wasm::parts_in_use(read);
  u64 total = bytes_copied_;
  for (const Range part : parts) total = saturating_add(total, part.size());
  if (parts.empty() || total > limits::kCopiedCodeSize) return {};
  bytes_copied_ = total;
  mkdir(plan_.folder.c_str(), 0700);
  try {
    fs::path path = plan_.folder / std::to_string(files_.size());
    const io::PendingFile file(plan_.folder, path, io::kPrivateMode);
    for (const Range part : parts) {
      for (u64 offset = part.begin; offset < part.end; offset += kMiB) {
        const Range block{offset, std::min(part.end, offset + kMiB)};
        const Buffer bytes = read(block);
        if (bytes.size() != block.size()) return {};
        file.file().write_at(offset, bytes);
      }
    }
    file.temporary().rename_to(path);
    return path;
  } catch (const Error&) {
    return {};
  }
}

// A wrapper may have started it, so the recorded command need not say these.
void CwasmCopier::add_hints(pid_t pid) {
  if (!hinted_.insert(pid).second) return;
  const fs::path proc = fmt::format("/proc/{}", pid);
  const auto add_new = [](const fs::path& path, std::vector<fs::path>& paths) {
    if (!path.empty() && !std::ranges::count(paths, path)) paths.push_back(path);
  };
  std::error_code ignored;
  add_new(fs::read_symlink(proc / "cwd", ignored), hints_.folders);
  std::ifstream words(proc / "cmdline");
  for (std::string word; std::getline(words, word, '\0');) add_new(word, hints_.mentioned);
}

void CwasmCopier::close(const Seen& seen) const {
  std::error_code ignored;
  const fs::path& file = files_.at(seen.identity);
  const fs::path named = plan_.folder / seen.sighting.file_name();
  fs::create_hard_link(file, named, ignored);
  if (ignored) fs::copy_file(file, named, ignored);
}

guests::Options CwasmCopier::finish() {
  thread_ = {};
  for (const auto& [key, seen] : std::exchange(seen_, {})) close(seen);
  for (const auto& [identity, path] : std::exchange(files_, {})) {
    if (std::error_code ignored; !path.empty()) fs::remove(path, ignored);
  }
  return hints_;
}

}  // namespace jitinject::launch
