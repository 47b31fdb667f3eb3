#include "io/untrusted.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "io/contents.h"
#include "io/decompressor.h"

namespace jitinject::io {
namespace {

bool means_absent(int error) {
  return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG;
}

void require_regular(const struct stat& status, const std::string& name) {
  if (!S_ISREG(status.st_mode)) throw Error(name, "not a regular file");
}

bool is_known_owner(uid_t owner, const Trust& trust) {
  return owner == 0 || owner == geteuid() || owner == trust.recording_owner;
}

// One step at a time from an open folder, so that no link can be swapped in behind a check.
File open_in_steps(const std::filesystem::path& path, const Trust& trust) {
  const std::string name = path.string();
  struct stat status{};
  const int start = open(path.is_absolute() ? "/" : ".", O_PATH | O_CLOEXEC);
  if (start < 0) throw Error::from_errno(name, "open");
  File at(start, name);
  const std::filesystem::path steps = path.relative_path();
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    const bool guarded = !trust.force && (at.status().st_mode & S_IWOTH);
    const bool is_last = std::next(step) == steps.end();
    if (fstatat(at.descriptor(), step->c_str(), &status, guarded ? AT_SYMLINK_NOFOLLOW : 0) != 0) {
      throw Error::from_errno(name, "open");
    }
    if (S_ISLNK(status.st_mode)) {
      throw Error(name, "skipped: a symbolic link in a world-writable folder (-f follows it)");
    }
    // Merely opening a device can have effects.
    if (is_last) require_regular(status, name);

    const int flags = (is_last ? O_RDONLY | O_NONBLOCK | O_NOCTTY : O_PATH | O_DIRECTORY) |
                      (guarded ? O_NOFOLLOW : 0) | O_CLOEXEC;
    const int descriptor = openat(at.descriptor(), step->c_str(), flags);
    if (descriptor < 0) throw Error::from_errno(name, "open");
    at = File(descriptor, name);

    if (const uid_t owner = at.status().st_uid;
        is_last && guarded && !is_known_owner(owner, trust)) {
      throw Error(name, fmt::format("skipped: owned by user {} in a world-writable folder "
                                    "(-f reads it)",
                                    owner));
    }
  }
  require_regular(at.status(), name);
  return at;
}

}  // namespace

std::optional<File> open_untrusted(const std::filesystem::path& path, const Trust& trust) {
  // Most probes find nothing, and this settles those in one call.
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) {
    note_input(status, path.string());  // even if it is refused below: the user may still want it
  } else if (means_absent(errno)) {
    return std::nullopt;
  }
  return open_in_steps(path, trust);
}

Buffer peek_untrusted(const std::filesystem::path& path, const Trust& trust) {
  constexpr u64 kEnoughToTell = 64;
  try {
    const File file = open_in_steps(path, trust);
    // Files of /proc claim to be empty, and some lose what is read from them.
    const Buffer start = file.read_up_to(0, std::min(file.size(), kEnoughToTell));
    return Decompressor::for_file(file.name(), start) ? peek_plain(file) : start;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace jitinject::io
