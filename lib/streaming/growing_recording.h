#pragma once

#include <deque>
#include <memory>

#include "recording/recording.h"

namespace jitinject::streaming {

// A recording that is scanned as it arrives. It keeps what the model needs, and no record.
class GrowingRecording {
 public:
  explicit GrowingRecording(perfdata::Input input);

  const perfdata::Decoder& decoder() const { return decoder_; }

  // Returns their positions.
  Range add(const perfdata::Stretch& stretch);
  // No record that is still to come is older than one before this position.
  u64 settled() const;
  // Changes whenever a new snapshot could say something else about an address.
  size_t version() const { return scan_.events.size() + scan_.sample_times.size(); }

  // The recording so far, without chunks. Mappings have the same ids in each. It must not outlive
  // this object.
  std::shared_ptr<const recording::Recording> snapshot() const;

 private:
  perfdata::Input input_;
  perfdata::Decoder decoder_;
  StringPool texts_;
  recording::Scan scan_;
  u64 size_ = 0;
  // perf promises that only neighbouring rounds overlap in time. With -z, a record's last bytes can
  // slip into one more.
  std::deque<u64> last_round_ends_{0, 0, 0};
};

}  // namespace jitinject::streaming
