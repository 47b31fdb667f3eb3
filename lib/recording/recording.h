#pragma once

#include <memory>

#include "base/parallel.h"
#include "model/processes.h"
#include "model/threads.h"
#include "recording/scan.h"

namespace jitinject::recording {

// A recording that has been opened and scanned. Nothing in it changes afterwards.
class Recording {
 public:
  Recording(perfdata::Input input, Passes& passes);
  // For one that was scanned as it arrived. The texts of `scan` must outlive it, or be given.
  Recording(perfdata::Input input, Scan scan, std::unique_ptr<StringPool> texts = nullptr);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  const perfdata::Input& input() const { return input_; }
  const perfdata::Header& header() const { return input_.header; }
  const perfdata::Decoder& decoder() const { return decoder_; }
  // Its events and mappings have gone into processes() and threads().
  const Scan& scan() const { return scan_; }
  const model::Processes& processes() const { return processes_; }
  const model::Threads& threads() const { return threads_; }

  // Each span's item is an index of scan().ksymbols.
  const model::SpanIndex& ksymbols() const { return ksymbols_; }
  bool is_timed() const { return is_timed_; }
  // The time of a record, as the model counts it.
  u64 time_of(perfdata::SampleId id, u64 position) const { return is_timed_ ? id.time : position; }

  // Reads a chunk into the front of `buffer`, which grows as needed.
  MutableBytes read(const Chunk& chunk, Buffer& buffer) const;

  // Throws for a sample that does not hold what its event says.
  void parse(const perfdata::Record& record, const Chunk& chunk, size_t offset_in_chunk,
             perfdata::Sample& sample) const {
    if (!decoder_.parse(record, sample)) reject(chunk, offset_in_chunk);
  }

  // Calls find(chunk, records, items) for all chunks in parallel, and joins their items in order.
  template <class Item, class Find>
  std::vector<Item> gather(Passes& passes, const Find& find) const {
    std::vector<Item> all;
    std::vector<std::vector<Item>> slots(pipeline_slots());
    PerWorker<Buffer> buffers;
    pipeline(
        scan_.chunks.size(),
        [&](size_t index, size_t slot) {
          find(scan_.chunks[index], read(scan_.chunks[index], buffers.local()), slots[slot]);
        },
        [&](size_t index, size_t slot) {
          all.insert(all.end(), slots[slot].begin(), slots[slot].end());
          slots[slot].clear();
          passes.advance(scan_.chunks[index].positions.size());
        });
    return all;
  }

  // The first mapping of an image that an injection made, or null.
  const model::Mapping* injected_image() const;
  bool has_user_stacks() const {
    return std::ranges::any_of(decoder_.layouts(), &perfdata::EventLayout::has_user_stacks);
  }

 private:
  void build_model();
  [[noreturn]] static void reject(const Chunk& chunk, size_t offset_in_chunk);

  perfdata::Input input_;
  perfdata::Decoder decoder_;
  std::unique_ptr<StringPool> texts_;
  Scan scan_;
  model::Processes processes_;
  model::Threads threads_;
  model::SpanIndex ksymbols_;
  bool is_timed_;
};

using Recordings = std::vector<std::shared_ptr<const Recording>>;

// For what perfdata::begin_opening() gave, if that is the only file.
std::shared_ptr<const Recording> finish_and_scan(perfdata::Input input, Passes& passes);

// One for each run that the files are from.
Recordings open_recordings(std::span<const std::string> paths, Passes& passes);

class NotOneRecording : public Error {
 public:
  using Error::Error;
};

// Throws NotOneRecording unless the files are pieces of one.
std::shared_ptr<const Recording> open_recording(std::span<const std::string> paths, Passes& passes);

inline bool holds_frames(const perfdata::Record& record) {
  return record.type == PERF_RECORD_SAMPLE ||
         record.type == perfdata::record_type::kCallchainDeferred;
}

}  // namespace jitinject::recording
