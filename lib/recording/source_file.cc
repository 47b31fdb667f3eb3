#include "recording/source_file.h"

#include "io/spool.h"

namespace jitinject::recording {

SourceFile::SourceFile(io::File file, SourceKind kind)
    : path_(file.name()),
      kind_(kind),
      id_(io::FileId::of(file.status())),
      stored_size_(file.size()) {
  const io::File plain = io::as_plain_file(std::move(file), [&](Bytes start) {
    if (kind == SourceKind::kDump) {
      header_ = jitdump::read_header(start, path_);
    } else if (jitdump::has_magic(start)) {
      throw Error(path_, "not a perf map, but a jitdump");
    } else {
      jitdump::require_readable_encoding(start, path_);
    }
  });
  mapped_ = std::make_unique<io::MappedBytes>(plain, Range{0, plain.size()});
}

void SourceFile::parse() {
  if (dump_ || map_) return;
  if (kind_ == SourceKind::kMap) {
    map_ = std::make_unique<jitdump::PerfMap>(jitdump::parse_perf_map(mapped_->bytes()));
    mapped_->release(Range::everything());
    return;
  }
  dump_ = std::make_unique<jitdump::Dump>(mapped_->bytes(), header_,
                                          [&](Range framed) { mapped_->release(framed); });
}

void SourceFile::require_unshrunk() const {
  struct stat status{};
  if (stat(path_.c_str(), &status) == 0 && io::FileId::of(status) == id_ &&
      std::cmp_less(status.st_size, stored_size_)) {
    throw SourceChanged(path_);
  }
}

}  // namespace jitinject::recording
