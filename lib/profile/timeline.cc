#include "profile/timeline.h"

#include "base/parallel.h"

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
  constexpr u64 kPartSize = kBatch * sizeof(Moment);
  for (u64 at = parts_.empty() ? 0 : parts_.back().bytes.end; at < spool_.size(); at += kPartSize)
    parts_.push_back({{at, std::min(at + kPartSize, spool_.size())}, numbers_.size()});
  numbers_.push_back(std::move(new_numbers));
  spans_.emplace_back();
}

void Timeline::renumber(std::span<const u32> new_numbers) {
  for (std::vector<u32>& numbers : numbers_) {
    parallel_blocks(numbers.size(), [&](size_t begin, size_t end) {
      for (u32& number : std::span(numbers).subspan(begin, end - begin)) {
        if (number != kNoStack) number = new_numbers[number];
      }
    });
  }
}

void Timeline::for_each_in(size_t part, const std::function<void(const Moment&)>& visit) const {
  const auto& [bytes, recording] = parts_[part];
  Buffer moments(bytes.size());
  spool_.file().read_at(bytes.begin, moments);
  for (size_t at = 0; at < moments.size(); at += sizeof(Moment)) {
    auto moment = load<Moment>(&moments[at]);
    moment.stack = numbers_[recording][moment.stack];
    if (moment.stack != kNoStack) visit(moment);
  }
}

}  // namespace jitinject::profile
