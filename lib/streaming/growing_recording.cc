#include "streaming/growing_recording.h"

namespace jitinject::streaming {

GrowingRecording::GrowingRecording(perfdata::Input input)
    : input_(std::move(input)), decoder_(input_.header, input_.name) {
  input_.segments.clear();
  input_.unread = {};
  scan_.samples_by_event.resize(decoder_.layouts().size());
}

Range GrowingRecording::add(const perfdata::Stretch& stretch) {
  const Range positions = Range::sized(size_, stretch.records.size());
  recording::Scan part = recording::scan(stretch, positions.begin, decoder_, texts_);
  part.chunks.clear();
  recording::merge(std::move(part), scan_);
  recording::require_few_births(scan_.births, input_.name);
  perfdata::for_each_record(stretch.records, [&](const perfdata::Record& record, size_t at) {
    if (record.type != perfdata::record_type::kFinishedRound) return;
    last_round_ends_.pop_front();
    last_round_ends_.push_back(positions.begin + at);
  });
  size_ = positions.end;
  return positions;
}

u64 GrowingRecording::settled() const {
  return recording::is_timed(decoder_) ? last_round_ends_.front() : size_;
}

std::shared_ptr<const recording::Recording> GrowingRecording::snapshot() const {
  recording::Scan so_far = scan_;
  recording::sort_events(so_far);
  return std::make_shared<recording::Recording>(input_, std::move(so_far));
}

}  // namespace jitinject::streaming
