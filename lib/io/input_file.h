#pragma once

#include <memory>
#include <mutex>

#include "io/mapped_bytes.h"

namespace jitinject::io {

// A regular file that can give up its descriptor, so that a run can read more files than it may
// have open. Any thread may read it.
class InputFile {
 public:
  explicit InputFile(File file)
      : name_(file.name()), held_(std::make_shared<const File>(std::move(file))) {}

  const std::string& name() const { return name_; }
  // Only before close().
  const File& file() const { return *held_; }
  void read_at(u64 offset, MutableBytes into) const { open()->read_at(start_ + offset, into); }
  MappedBytes map(Range range) const {
    return {*open(), {start_ + range.begin, start_ + range.end}};
  }

  // From now on it is opened by its name for each read. One that has no name, being a spool, moves
  // to the end of `shared_spool`, which is made if it is null.
  void close(std::shared_ptr<const File>& shared_spool);

 private:
  std::shared_ptr<const File> open() const;

  std::string name_;
  std::shared_ptr<const File> held_;
  u64 start_ = 0;  // within `held_`
  std::optional<FileId> closed_id_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const File> reopened_;  // Threads that read at the same time share it.
};

}  // namespace jitinject::io
