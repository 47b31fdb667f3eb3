#include "profile/timeline.h"

namespace jitinject::profile {

void Timeline::add(const Moment& moment) {
  batch_.push_back(moment);
  if (batch_.size() < kBatch) return;
  spool_.append(array_bytes(batch_));
  batch_.clear();
}

void Timeline::close(std::vector<u32> new_numbers) {
  spool_.append(array_bytes(batch_));
  batch_ = {};
  file_ = std::move(spool_).finish();
  new_numbers_ = std::move(new_numbers);
}

void Timeline::for_each(const std::function<void(const Moment&)>& visit) const {
  if (!file_) return;
  constexpr u64 kBatchSize = kBatch * sizeof(Moment);
  for (u64 offset = 0, size = file_->size(); offset < size; offset += kBatchSize) {
    const Buffer batch = file_->read_up_to(offset, kBatchSize);
    for (size_t at = 0; at < batch.size(); at += sizeof(Moment)) {
      auto moment = load<Moment>(&batch[at]);
      moment.stack = new_numbers_[moment.stack];
      if (moment.stack != kNoStack) visit(moment);
    }
  }
}

}  // namespace jitinject::profile
