#include "launch/run_folder.h"

#include <fmt/format.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "io/paths.h"
#include "launch/libraries.h"
#include "preload/protocol.h"

namespace jitinject::launch {

namespace fs = std::filesystem;

// /tmp comes first, because other users may not reach $TMPDIR.
std::optional<fs::path> RunFolder::find_place() {
  for (const std::string& place :
       Arguments{"/tmp", io::temporary_folder(), "/var/tmp", "/dev/shm"}) {
    struct statvfs mount{};
    const bool fits_ld_preload =
        place.starts_with('/') && place.find_first_of(" :$") == std::string::npos;
    if (fits_ld_preload && access(place.c_str(), W_OK | X_OK) == 0 &&
        statvfs(place.c_str(), &mount) == 0 && !(mount.f_flag & ST_NOEXEC))
      return place;
  }
  return std::nullopt;
}

RunFolder::RunFolder(const fs::path& place, const Workload& workload)
    : outer_(io::make_unique_folder(place, "jitdumps-")) {
  try {
    inner_ = io::make_unique_folder(outer_, "");
    create_readable(inner_ / preload::kLibraryName, kPreloadLibrary);
    for (const std::string_view runtime : workload.runtimes) create_readable(inner_ / runtime, {});
    if (workload.runtimes.contains(preload::kJvmMap.runtime) && !kAgentLibrary.empty())
      agent_lock_ = put_agent_in(inner_);
    if (chmod(inner_.c_str(), 01733) != 0 || chmod(outer_.c_str(), 0711) != 0)
      throw Error::from_errno(outer_.string(), "open it to other users");
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(outer_, ignored);
    throw;
  }
}

RunFolder::~RunFolder() {
  std::error_code ignored;
  if (!is_kept_) fs::remove_all(outer_, ignored);
}

void RunFolder::add_to(Variables& variables) const {
  // The user's libraries stay first, and their options last.
  const std::string libraries = users_value("LD_PRELOAD");
  const std::string options = users_value("ASAN_OPTIONS");
  variables["LD_PRELOAD"] =
      libraries + (libraries.empty() ? "" : ":") + (inner_ / preload::kLibraryName).string();
  variables["ASAN_OPTIONS"] = preload::kAsanOption + (options.empty() ? "" : ':' + options);
}

void RunFolder::claim_dump_of(pid_t pid) const {
  create_readable(inner_ / fmt::format("{}{}", preload::kFlagClaimPrefix, pid), {});
}

}  // namespace jitinject::launch
