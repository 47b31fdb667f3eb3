#include "recording/library.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"

namespace jitinject::recording {

class Library::Reader final : public model::FunctionReader {
 public:
  explicit Reader(const std::vector<Volume>& volumes) : volumes_(volumes) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() override { release(); }

  void prefetch(model::FunctionId id) override {
    const Volume& volume = volume_of(id);
    if (!volume.file->dump()) return;
    const jitdump::CodeLoad& load = volume.file->dump()->loads()[id - volume.first];
    const Bytes record = volume.file->mapped().bytes().subspan(load.record);
    for (size_t line = 0; line < std::min<size_t>(record.size(), 256); line += 64)
      __builtin_prefetch(&record[line]);
  }

  model::Function read(model::FunctionId id) override {
    const Volume& volume = volume_of(id);
    const SourceFile& file = *volume.file;
    if (const jitdump::PerfMap* map = file.map()) {
      const jitdump::MapEntry& entry = map->entries[id - volume.first];
      touch(file, text_bytes(entry.name).data() - file.mapped().bytes().data());
      return {entry.name, {}, {}, entry.address, {}};
    }
    const jitdump::CodeLoad& load = file.dump()->loads()[id - volume.first];
    touch(file, load.record);
    const std::optional<jitdump::Contents> contents = file.dump()->contents(load);
    if (!contents) throw SourceChanged(file.path());
    return {contents->name, contents->code, contents->eh_frame, contents->original_address,
            contents->line_entries};
  }

  model::FunctionId origin_of(model::FunctionId id) override {
    const Volume& volume = volume_of(id);
    const jitdump::Dump* dump = volume.file->dump();
    return dump ? volume.first + dump->origin_of(id - volume.first) : id;
  }

  void read_lines(model::FunctionId id, std::vector<SourceLine>& rows) override {
    const Volume& volume = volume_of(id);
    rows.clear();
    if (const jitdump::Dump* dump = volume.file->dump()) {
      dump->read_lines(dump->loads()[id - volume.first], volume.line_bias, rows);
    }
  }

 private:
  // One fault can map this much of a file, so scattered reads of a large dump add up.
  static constexpr u64 kRegionSize = 2 * kMiB;
  static constexpr size_t kMaxRegions = 8;
  using Region = std::pair<const SourceFile*, u64>;

  const Volume& volume_of(model::FunctionId id) const {
    return std::ranges::upper_bound(volumes_, id, {}, &Volume::first)[-1];
  }

  void touch(const SourceFile& file, u64 offset) {
    const Region region{&file, align_down(offset, kRegionSize)};
    if (std::ranges::count(touched_, region)) return;
    if (touched_.size() == kMaxRegions) release();
    touched_.push_back(region);
  }

  void release() {
    for (const auto& [file, start] : touched_)
      file->mapped().release(Range::sized(start, kRegionSize));
    touched_.clear();
  }

  const std::vector<Volume>& volumes_;
  std::vector<Region> touched_;
};

model::FunctionId Library::add(std::shared_ptr<const SourceFile> file, u64 line_bias) {
  const auto first = static_cast<model::FunctionId>(count_);
  count_ += file->function_count();
  if (count_ > limits::kLoads) {
    throw Error(file->path(), fmt::format("more functions than the limit of {}", limits::kLoads));
  }
  if (const jitdump::Dump* dump = file->dump()) {
    unwind_bytes_ += dump->unwind_bytes();
    has_moves_ |= dump->has_moves();
  }
  volumes_.push_back({first, std::move(file), line_bias});
  return first;
}

std::unique_ptr<model::FunctionReader> Library::reader() const {
  return std::make_unique<Reader>(volumes_);
}

void Library::require_unchanged() const {
  for (const Volume& volume : volumes_) volume.file->require_unshrunk();
  if (io::MappedBytes::pages_lost() != pages_lost_before_)
    throw SourceChanged("a dump, map or library");
}

}  // namespace jitinject::recording
