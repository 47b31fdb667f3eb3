#include "profile/timeline.h"

namespace jitinject::profile {

void Timeline::add(std::span<const Moment> moments) {
  for (const Moment& moment : moments) spans_.back().include(moment.span());
  batch_.insert(batch_.end(), moments.begin(), moments.end());
  if (batch_.size() < kBatch) return;
  spool_.append(array_bytes(batch_));
  batch_.clear();
}

void Timeline::end_recording(std::vector<u32> new_numbers) {
  spool_.append(array_bytes(batch_));
  batch_.clear();
  recordings_.emplace_back(spool_.size(), std::move(new_numbers));
  spans_.emplace_back();
}

void Timeline::renumber(std::span<const u32> new_numbers) {
  for (auto& [end, numbers] : recordings_) {
    for (u32& number : numbers) {
      if (number != kNoStack) number = new_numbers[number];
    }
  }
}

void Timeline::for_each(const std::function<void(const Moment&)>& visit) const {
  u64 offset = 0;
  for (const auto& [end, new_numbers] : recordings_) {
    while (offset < end) {
      Buffer batch(std::min<u64>(kBatch * sizeof(Moment), end - offset));
      spool_.file().read_at(offset, batch);
      offset += batch.size();
      for (size_t at = 0; at < batch.size(); at += sizeof(Moment)) {
        auto moment = load<Moment>(&batch[at]);
        moment.stack = new_numbers[moment.stack];
        if (moment.stack != kNoStack) visit(moment);
      }
    }
  }
}

}  // namespace jitinject::profile
