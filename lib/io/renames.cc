#include "io/renames.h"

#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "io/paths.h"

namespace jitinject::io {

void Renames::undo() {
  const SignalsHeld held;
  for (; !undos_.empty(); undos_.pop_back()) undos_.back()();
}

bool Renames::save(const std::filesystem::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return false;
  const std::string& copy = saved_.emplace_back(TemporaryPath::name_in(folder_of(path))).path();
  if (link(path.c_str(), copy.c_str()) == 0)
    undos_.emplace_back([copy, path] { std::rename(copy.c_str(), path.c_str()); });
  return true;
}

void Renames::replace(const TemporaryPath& from, const std::filesystem::path& to) {
  if (!save(to)) {
    // Another run in the same folder may have made the same image since.
    undos_.emplace_back([to, ours = id_at(from.path())] {
      if (id_at(to) == ours) unlink(to.c_str());
    });
  }
  from.rename_to(to);
}

void Renames::move(const std::filesystem::path& from, const std::filesystem::path& to) {
  // rename() replaces a file with a file, but not with a folder.
  if (save(to)) unlink(to.c_str());
  if (std::rename(from.c_str(), to.c_str()) != 0) throw Error::from_errno(to.string(), "create");
  undos_.emplace_back([from, to] { std::rename(to.c_str(), from.c_str()); });
}

void Renames::make_private_folder(const std::filesystem::path& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) return;
  if (save(path)) unlink(path.c_str());
  if (mkdir(path.c_str(), S_IRWXU) != 0) throw Error::from_errno(path.string(), "create");
  undos_.emplace_back([path] { rmdir(path.c_str()); });
}

void Renames::commit() {
  undos_.clear();
  saved_.clear();
}

}  // namespace jitinject::io
