#include "io/input_file.h"

#include "base/error.h"
#include "io/paths.h"
#include "io/spool.h"

namespace jitinject::io {

void InputFile::close(std::shared_ptr<const File>& shared_spool) {
  if (!held_ || held_ == shared_spool) return;
  if (const FileId id = FileId::of(held_->status()); id_at(name_) == id) {
    closed_id_ = id;
    held_.reset();
    return;
  }
  if (!shared_spool) shared_spool = std::make_shared<File>(Spool("the spooled inputs").finish());
  start_ = shared_spool->size();
  copy_contents(*held_, *shared_spool);
  held_ = shared_spool;
}

std::shared_ptr<const File> InputFile::open() const {
  if (held_) return held_;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const File> file = reopened_.lock();
  if (file) return file;
  file = std::make_shared<File>(File::open(name_));
  if (FileId::of(file->status()) != closed_id_)
    throw Error(name_, "the file was replaced while being read");
  reopened_ = file;
  return file;
}

}  // namespace jitinject::io
