#include "jit/function_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/prefetch.h"

namespace jitinject::jit {

class FunctionStore::Reader final : public model::FunctionReader {
 public:
  explicit Reader(const std::vector<NumberedFile>& files) : files_(files) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() override { release(); }

  void prefetch(model::FunctionId id) override {
    const NumberedFile& entry = file_of(files_, id);
    if (!entry.file->dump()) return;
    const jitdump::CodeLoad& load = entry.file->dump()->loads()[id - entry.first];
    const Bytes record = entry.file->mapped().bytes().subspan(load.record);
    for (size_t line = 0; line < std::min<size_t>(record.size(), 256); line += 64)
      fetch_soon(&record[line]);
  }

  model::Function read(model::FunctionId id) override {
    const NumberedFile& entry = file_of(files_, id);
    const JitFile& file = *entry.file;
    if (const jitdump::PerfMap* map = file.map()) {
      const jitdump::MapEntry& line = map->entries[id - entry.first];
      if (const LoadedCwasm* loaded = file.loaded_cwasm()) {
        const Range code = Range::sized(line.address - loaded->address, line.size);
        return {line.name, loaded->cwasm->code_of({code}), {}, line.address, {}};
      }
      touch(file, text_bytes(line.name).data() - file.mapped().bytes().data());
      return {line.name, {}, {}, line.address, {}};
    }
    const jitdump::CodeLoad& load = file.dump()->loads()[id - entry.first];
    touch(file, load.record);
    const std::optional<jitdump::Contents> contents = file.dump()->contents(load);
    if (!contents) throw FileChanged(file.path());
    return {contents->name, contents->code, contents->eh_frame, contents->original_address,
            contents->line_entries};
  }

  model::FunctionId origin_of(model::FunctionId id) override {
    const NumberedFile& entry = file_of(files_, id);
    const jitdump::Dump* dump = entry.file->dump();
    return dump ? entry.first + dump->origin_of(id - entry.first) : id;
  }

  void read_lines(model::FunctionId id, std::vector<SourceLine>& rows) override {
    const NumberedFile& entry = file_of(files_, id);
    rows.clear();
    if (const jitdump::Dump* dump = entry.file->dump()) {
      dump->read_lines(dump->loads()[id - entry.first], entry.line_bias, rows);
    }
  }

 private:
  // One page fault can make this much of a file resident, so regions are released after use.
  static constexpr u64 kRegionSize = 2 * kMiB;
  static constexpr size_t kMaxRegions = 8;
  using Region = std::pair<const JitFile*, u64>;

  void touch(const JitFile& file, u64 offset) {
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

  const std::vector<NumberedFile>& files_;
  std::vector<Region> touched_;
};

model::FunctionId FunctionStore::add(std::shared_ptr<const JitFile> file, u64 line_bias,
                                     model::ProcessId process) {
  const auto first = static_cast<model::FunctionId>(count_);
  count_ += file->function_count();
  if (count_ > limits::kLoads) {
    throw Error(file->path(), fmt::format("more functions than the limit of {}", limits::kLoads));
  }
  if (const jitdump::Dump* dump = file->dump()) {
    unwind_bytes_ += dump->unwind_bytes();
    has_moves_ |= dump->has_moves();
  }
  files_.push_back({first, std::move(file), line_bias, process});
  return first;
}

bool FunctionStore::has_lines(model::FunctionId id) const {
  const NumberedFile& entry = file_of(files_, id);
  const jitdump::Dump* dump = entry.file->dump();
  return dump && dump->loads()[id - entry.first].lines != 0;
}

jitdump::Inlining FunctionStore::inlining_of(model::FunctionId id) const {
  const NumberedFile& entry = file_of(files_, id);
  const jitdump::Dump* dump = entry.file->dump();
  return dump ? dump->inlining(dump->loads()[id - entry.first]) : jitdump::Inlining();
}

bool FunctionStore::may_have_line_in_name(model::FunctionId id) const {
  const NumberedFile& entry = file_of(files_, id);
  const jitdump::Dump* dump = entry.file->dump();
  return !dump || dump->loads()[id - entry.first].name_ends_in_digit;
}

std::unique_ptr<model::FunctionReader> FunctionStore::reader() const {
  return std::make_unique<Reader>(files_);
}

void FunctionStore::require_unchanged() const {
  for (const NumberedFile& entry : files_) entry.file->require_unshrunk();
  if (io::MappedBytes::pages_lost() != pages_lost_before_)
    throw FileChanged("a dump, map, script or library");
}

}  // namespace jitinject::jit
