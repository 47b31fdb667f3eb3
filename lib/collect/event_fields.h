#pragma once

#include "collect/options.h"
#include "recording/recording.h"

namespace jitinject::collect {

// The fields that --weight and --label name, as one recording lays them out.
class EventFields {
 public:
  // Throws for a field that the event lacks, and lists those it has.
  EventFields(const recording::Recording& recording, const perfdata::EventLayout& event,
              const Options& options);

  // For one thread.
  Formula::Result weigh(Bytes raw, u64 period);
  const std::vector<perfdata::Field>& labels() const { return labels_; }

 private:
  const std::optional<Formula>& formula_;
  std::vector<std::optional<perfdata::Field>> operands_;  // Nothing stands for the period.
  std::vector<perfdata::Field> labels_;
  std::vector<perfdata::Integer> values_;
};

}  // namespace jitinject::collect
