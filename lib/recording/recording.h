#pragma once

#include <filesystem>

#include "model/processes.h"
#include "model/threads.h"
#include "recording/scan.h"

namespace jitinject::recording {

// A recording that has been opened and scanned. Nothing in it changes afterwards.
class Recording {
 public:
  Recording(const std::string& path, perfdata::Input input, Passes& passes);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  const perfdata::Input& input() const { return input_; }
  const perfdata::Header& header() const { return input_.header; }
  const perfdata::Decoder& decoder() const { return decoder_; }
  // Its events and mappings have gone into processes() and threads().
  const Scan& scan() const { return scan_; }
  const model::Processes& processes() const { return processes_; }
  const model::Threads& threads() const { return threads_; }
  // Where its dumps would be if they had been moved along with it.
  const std::filesystem::path& folder() const { return folder_; }

  bool is_timed() const { return is_timed_; }
  // The time of a record, as the model counts it.
  u64 time_of(perfdata::SampleId id, u64 position) const { return is_timed_ ? id.time : position; }

  // Throws for a sample that does not hold what its event says.
  void parse(const perfdata::Record& record, const Chunk& chunk, size_t offset_in_chunk,
             perfdata::Sample& sample) const {
    if (!decoder_.parse(record, sample)) reject(chunk, offset_in_chunk);
  }

 private:
  [[noreturn]] static void reject(const Chunk& chunk, size_t offset_in_chunk);

  perfdata::Input input_;
  perfdata::Decoder decoder_;
  StringPool texts_;
  Scan scan_;
  model::Processes processes_;
  model::Threads threads_;
  std::filesystem::path folder_;
  bool is_timed_;
};

inline bool holds_frames(const perfdata::Record& record) {
  return record.type == PERF_RECORD_SAMPLE ||
         record.type == perfdata::record_type::kCallchainDeferred;
}

}  // namespace jitinject::recording
