#include "recorder/raw_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "io/outputs.h"
#include "io/paths.h"

namespace jitinject::recorder {

namespace fs = std::filesystem;

RawFiles::RawFiles(const std::string& keep_in, const fs::path& output)
    : folder_(keep_in), is_kept_(!keep_in.empty()) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  start_ = {now.tv_sec, 0};  // Some file systems keep whole seconds.
  if (is_kept_) {
    std::error_code error;
    fs::create_directories(folder_, error);
    if (error) throw Error(keep_in, "cannot create: " + error.message());
    if (fs::weakly_canonical(recording()) == fs::weakly_canonical(output))
      throw Error(output.string(),
                  "--keep-raw puts the raw recording there, so it cannot be the output");
    return;
  }
  std::string name =
      (io::names_stream(output) ? fs::temp_directory_path() : io::folder_of(output)) /
      "jitinject-raw-XXXXXX";
  if (!mkdtemp(name.data())) throw Error::from_errno(name, "create");
  folder_ = fs::path(name).lexically_normal();
}

RawFiles::~RawFiles() {
  std::error_code ignored;
  if (!is_kept_ && fs::is_empty(recording(), ignored)) fs::remove(recording(), ignored);
  if (!is_kept_) rmdir(folder_.c_str());
}

std::vector<std::string> RawFiles::tidy(const Leftovers& leftovers,
                                        const std::vector<fs::path>& foreign) const {
  std::vector<std::string> warnings;
  const auto dispose_of = [&](const fs::path& path, bool may_remove) {
    try {
      const fs::path kept = folder_ / path.filename();
      if (is_kept_ && io::is_same_file(path, kept)) return;
      if (is_kept_) fs::copy_file(path, kept, fs::copy_options::overwrite_existing);
      if (may_remove) remove_leftover(path);
    } catch (const fs::filesystem_error& error) {
      warnings.push_back(
          fmt::format("{} stays where it is: {}", path.string(), error.code().message()));
    }
  };
  for (const fs::path& path : leftovers.of_ended) dispose_of(path, true);
  for (const fs::path& path : foreign) dispose_of(path, false);
  for (const fs::path& path : leftovers.of_running) {
    dispose_of(path, false);
    warnings.push_back(
        fmt::format("{} stays, because its process is still running", path.string()));
  }
  std::error_code ignored;
  if (!is_kept_) fs::remove_all(folder_, ignored);
  return warnings;
}

std::string RawFiles::whereabouts() const {
  constexpr std::string_view kRest =
      "dumps and maps are kept where the runtimes wrote them: in /tmp, or in their working folders";
  std::error_code ignored;
  if (!fs::exists(recording(), ignored)) return fmt::format("any {}", kRest);
  return fmt::format("the raw recording is kept as {}, and its {}",
                     shell_word(recording().string()), kRest);
}

}  // namespace jitinject::recorder
