#include "stacks/stack_counter.h"

namespace jitinject::stacks {

void StackCounter::count(const Batch& batch) {
  constexpr size_t kAhead = 8;
  for (size_t i = 0; i < batch.rows.size(); ++i) {
    if (i + (2 * kAhead) < batch.rows.size()) {
      stacks_.keys.prefetch_slot(batch.rows[i + (2 * kAhead)].hash);
      __builtin_prefetch(stacks_.totals.data() +
                         stacks_.keys.prefetch_words(batch.rows[i + kAhead].hash));
    }
    const Batch::Row& row = batch.rows[i];
    const profile::Words key = batch.key_of(row);
    const Cookie cookie{row.id.tid, row.cookie.value_or(0)};
    if (row.is_deferred_part) {
      take_user_part(cookie, key);
    } else if (const std::optional<Weighed> sample = weigh(row); sample && row.cookie) {
      await_user_part(cookie, {{key.begin(), key.end()}, *sample});
    } else if (sample) {
      add(key, row.hash, *sample);
    }
  }
}

void StackCounter::finish() {
  for (auto& [cookie, waiting] : std::exchange(waiting_, {})) add_joined(std::move(waiting), {});
}

std::optional<StackCounter::Weighed> StackCounter::weigh(const Batch::Row& row) {
  u64 period = row.period;
  if (row.counter) {
    // An inherited counter runs for each thread by itself.
    u64& last = counters_[{*row.counter, reading_.event.attr.inherit ? row.id.tid : 0}];
    period -= std::min(period, std::exchange(last, row.period));
    if (period == 0) return std::nullopt;
  }
  ++omissions_.samples;
  if (row.filtered_by) {
    ++omissions_.filtered[*row.filtered_by];
    return std::nullopt;
  }

  Formula::Result weight = reading_.fields.weigh(row.raw, period);
  if (weight.value > INT64_MAX - weight_) weight.fault = Formula::Fault::kOverflow;
  if (weight.fault != Formula::Fault::kNone) {
    ++omissions_.unweighable[static_cast<size_t>(weight.fault)];
    return std::nullopt;
  }
  weight_ += weight.value;
  return Weighed{{1, period, weight.value}, row.id.time, row.cpu};
}

void StackCounter::add(profile::Words key, u32 hash, const Weighed& sample) {
  const u32 stack = stacks_.add(key, hash, sample.totals);
  times_.include(Range::sized(sample.time, 1));
  if (timeline_) timeline_->add({sample.time, stack, sample.cpu});
}

void StackCounter::add_joined(Waiting waiting, profile::Words user_part) {
  waiting.key.insert(waiting.key.end(), user_part.begin(), user_part.end());
  add(waiting.key, profile::SequenceTable::hash(waiting.key), waiting.sample);
}

void StackCounter::await_user_part(Cookie cookie, Waiting waiting) {
  for (const UserParts& parts : recent_parts_) {
    if (const auto part = parts.find(cookie); part != parts.end()) {
      add_joined(std::move(waiting), part->second);
      return;
    }
  }
  waiting_.emplace(cookie, std::move(waiting));
}

void StackCounter::take_user_part(Cookie cookie, profile::Words sites) {
  const auto [first, last] = waiting_.equal_range(cookie);
  for (auto entry = first; entry != last; ++entry) add_joined(std::move(entry->second), sites);
  waiting_.erase(first, last);

  constexpr size_t kMostKept = 65536;
  auto& [newer, older] = recent_parts_;
  if (newer.size() == kMostKept) older = std::exchange(newer, {});
  newer[cookie].assign(sites.begin(), sites.end());
}

}  // namespace jitinject::stacks
