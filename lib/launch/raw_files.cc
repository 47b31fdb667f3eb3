#include "launch/raw_files.h"

#include <fcntl.h>

#include "base/error.h"
#include "io/paths.h"
#include "io/pending_file.h"

namespace jitinject::launch {

namespace fs = std::filesystem;

RawFiles::RawFiles(const std::string& keep_in) : is_kept_(!keep_in.empty()) {
  if (is_kept_) {
    folder_ = keep_in;
    io::make_folders(folder_);
    const io::PendingFile trial(folder_, keep_in, io::kPrivateMode);
    pending_ = io::TemporaryPath::name_in(folder_);
  } else {
    try {
      folder_ = io::make_unique_folder(fs::absolute(io::temporary_folder()), "jitinject-raw-");
    } catch (const Error& error) {
      throw Error(error.file(), std::string(error.cause()) + " (set TMPDIR to another)");
    }
    pending_ = recording();
  }
}

RawFiles::~RawFiles() {
  std::error_code ignored;
  if (!is_kept_) fs::remove_all(folder_, ignored);
  if (pending_ != recording()) fs::remove_all(pending_, ignored);
}

void RawFiles::hold() {
  // With --threads or --kcore it is a folder.
  if (std::error_code ignored; fs::is_regular_file(pending_, ignored))
    held_.emplace(open(pending_.c_str(), O_RDONLY | O_CLOEXEC), pending_);
}

void RawFiles::settle() {
  const fs::path written = std::exchange(pending_, recording());
  if (!io::id_at(folder_)) {
    io::make_folders(folder_);
    fs::permissions(folder_, fs::perms::owner_all);
  }
  if (held_ && !io::id_at(written)) io::copy_into(*held_, folder_)->rename_to(written);
  if (written == recording()) return;
  // As perf does.
  if (io::id_at(recording())) {
    const fs::path old = recording() += ".old";
    fs::remove_all(old);
    fs::rename(recording(), old);
  }
  fs::rename(written, recording());
}

fs::path RawFiles::add_copy(const fs::path& path) {
  fs::path copy = folder_ / path.filename();
  // Processes in different namespaces can have one pid. A reader also tries the last folder's name.
  if (!copies_.insert(copy).second) {
    copy = folder_ / path.parent_path().filename() / path.filename();
    io::make_folders(copy.parent_path());
  }
  if (!io::is_same_file(path, copy))
    fs::copy_file(path, copy, fs::copy_options::overwrite_existing);
  return copy;
}

}  // namespace jitinject::launch
