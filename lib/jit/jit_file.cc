#include "jit/jit_file.h"

#include "base/parallel_sort.h"
#include "io/spool.h"

namespace jitinject::jit {

JitFile::JitFile(io::File file, SourceKind kind)
    : path_(file.name()), kind_(kind), version_(io::FileVersion::of(file.status())) {
  const io::File plain = io::as_plain_file(std::move(file), [&](Bytes start) {
    if (kind == SourceKind::kJitdump) {
      header_ = jitdump::read_header(start, path_);
    } else if (jitdump::has_magic(start)) {
      throw Error(path_, "not a perf map, but a jitdump");
    } else {
      jitdump::require_readable_encoding(start, path_);
    }
  });
  mapped_ = std::make_unique<io::MappedBytes>(plain, Range{0, plain.size()});
}

JitFile::JitFile(LoadedCwasm loaded, io::FileVersion version,
                 std::vector<jitdump::MapEntry> entries)
    : path_(loaded.cwasm->name()),
      kind_(SourceKind::kCwasm),
      version_(std::move(version)),
      map_(std::make_unique<jitdump::PerfMap>(jitdump::PerfMap{std::move(entries)})),
      loaded_(std::move(loaded)) {}

void JitFile::parse() {
  if (dump_ || map_) return;
  if (kind_ == SourceKind::kPerfMap) {
    map_ = std::make_unique<jitdump::PerfMap>(jitdump::parse_perf_map(mapped_->bytes()));
    mapped_->release(Range::everything());
    return;
  }
  dump_ = std::make_unique<jitdump::Dump>(mapped_->bytes(), header_,
                                          [&](Range framed) { mapped_->release(framed); });
}

std::span<const u64> JitFile::sorted_starts() {
  if (starts_.empty()) {
    for (size_t i = 0; i < function_count(); ++i) starts_.push_back(extent_of(i).begin);
    parallel_sort(std::span(starts_), std::less{});
  }
  return starts_;
}

void JitFile::require_unshrunk() const {
  if (version_.now_at(path_).size < version_.size) throw FileChanged(path_);
}

}  // namespace jitinject::jit
