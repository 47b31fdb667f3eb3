#include "stacks/stack_counter.h"

namespace jitinject::stacks {

using session::ResolvedSample;

struct StackCounter::Row {
  u64 time = 0;
  u64 period = 0;
  Bytes raw;
  Range key;  // in its batch's words
  u32 hash = 0;
  i32 cpu = -1;
  std::optional<Omissions::Filter> filtered_by;
  Wait spent{{}, profile::State::kRunning};

  bool is_wait() const { return spent.state != profile::State::kRunning; }
};

// The samples of one chunk. Their keys are made and hashed in parallel, and added up in order.
class StackCounter::Batch final : public session::SampleConsumer {
 public:
  explicit Batch(StackCounter& counter) : counter_(counter) {}

  bool selects(const ResolvedSample& sample) override {
    // Unless an event was named, the others' samples are counted too, as inject and check do.
    const bool is_of_other_event = !sample.event && sample.record.type == PERF_RECORD_SAMPLE;
    if (is_of_other_event && !counter_.selection_.event.empty()) return false;
    spent_ = Row().spent;
    if (counter_.time_spent_ && sample.event) {
      spent_ = counter_.time_spent_->of(sample);
      if (spent_.span.empty()) return false;
    }
    const std::optional<Omissions::Filter> filter = counter_.filter(sample, spent_);
    if (filter && sample.event) rows_.push_back({.filtered_by = filter});
    return !filter;
  }

  void take(const ResolvedSample& sample) override {
    if (!sample.event) return;
    const size_t start = words_.size();
    counter_.append_key(sample, spent_.state, words_);
    rows_.push_back({sample.time,
                     sample.period,
                     sample.fields.raw,
                     {start, words_.size()},
                     SequenceTable::hash(Words(words_).subspan(start)),
                     sample.cpu,
                     std::nullopt,
                     spent_});
  }

  void end_chunk() override {
    constexpr size_t kAhead = 8;
    const profile::StackTable& stacks = counter_.stacks_;
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (i + (2 * kAhead) < rows_.size()) {
        stacks.keys.prefetch_slot(rows_[i + (2 * kAhead)].hash);
        __builtin_prefetch(stacks.totals.data() +
                           stacks.keys.prefetch_words(rows_[i + kAhead].hash));
      }
      counter_.add(rows_[i], Words(words_).subspan(rows_[i].key.begin, rows_[i].key.size()));
    }
    rows_.clear();
    words_.clear();
  }

 private:
  StackCounter& counter_;
  Wait spent_;  // by the sample at hand
  std::vector<Row> rows_;
  std::vector<u32> words_;
};

std::unique_ptr<session::SampleConsumer> StackCounter::make_consumer() {
  return std::make_unique<Batch>(*this);
}

std::vector<Range> StackCounter::selected_parts(Range wait) const {
  if (!selection_.time) return {wait};
  std::vector<Range> parts;
  for (const Range range : selected_times_) {
    const Range part{std::max(wait.begin, range.begin), std::min(wait.end, range.end)};
    if (part.begin < part.end) parts.push_back(part);
  }
  std::ranges::sort(parts, {}, &Range::begin);
  for (size_t i = 1; i < parts.size(); ++i) {  // Ranges may overlap.
    parts[i].begin = std::max(parts[i].begin, parts[i - 1].end);
    parts[i].end = std::max(parts[i].end, parts[i].begin);
  }
  return parts;
}

std::optional<Omissions::Filter> StackCounter::filter(const ResolvedSample& sample,
                                                      const Wait& spent) const {
  if (selection_.time) {
    const auto has_time = [&](Range range) { return range.contains(sample.time); };
    const bool is_selected = spent.state == profile::State::kRunning
                                 ? std::ranges::any_of(selected_times_, has_time)
                                 : !selected_parts(spent.span).empty();
    if (!is_selected || perfdata::is_made_up(sample.time)) return Omissions::kTime;
  }
  return selection_.filter_thread(sample.pid, sample.tid, [&] {
    return recording_.threads().text(sample.thread_name, sample.tid);
  });
}

void StackCounter::append_key(const ResolvedSample& sample, profile::State state,
                              std::vector<u32>& words) {
  words.insert(words.end(), {sample.pid, sample.tid, sample.process, sample.thread_name,
                             sample.cut_at, static_cast<u32>(state)});
  for (const perfdata::Field& field : fields_.labels()) {
    std::string value = field.text(sample.fields.raw).value_or("?");
    const std::scoped_lock lock(labels_mutex_);
    words.push_back(label_values_.add(std::move(value)));
  }
  words.insert(words.end(), sample.frames.begin(), sample.frames.end());
}

void StackCounter::add(const Row& row, Words key) {
  ++omissions_.samples;
  if (row.filtered_by) {
    ++omissions_.filtered[*row.filtered_by];
    return;
  }
  Formula::Result weight = fields_.weigh(row.raw, row.period);
  if (time_spent_) weight.value = row.spent.span.size();
  if (row.is_wait() && selection_.time) {
    weight.value = 0;
    for (const Range part : selected_parts(row.spent.span)) weight.value += part.size();
  }
  if (weight.value > INT64_MAX - weight_) weight.fault = Formula::Fault::kOverflow;
  if (weight.fault != Formula::Fault::kNone) {
    ++omissions_.unweighable[static_cast<size_t>(weight.fault)];
    return;
  }
  weight_ += weight.value;
  const u32 stack =
      stacks_.add(key, row.hash, {1, time_spent_ ? weight.value : row.period, weight.value});
  add_times(row, stack, weight.value);
}

void StackCounter::add_times(const Row& row, u32 stack, u64 weight) {
  if (row.is_wait() && !perfdata::is_made_up(row.time)) {
    for (const Range part : selected_parts(row.spent.span)) {
      times_.include(part);
      if (timeline_ && !part.empty())
        timeline_->add({part.begin, stack, row.cpu, part.size(), part.size()});
    }
    return;
  }
  if (perfdata::is_made_up(row.time) && !timeline_) return;
  // A timeline must have it somewhere, so there it is at the end.
  const Range recorded = recording_.scan().times;
  const u64 time = perfdata::is_made_up(row.time) ? recorded.end - !recorded.empty() : row.time;
  times_.include(Range::sized(time, 1));
  if (timeline_) timeline_->add({time, stack, row.cpu, weight});
}

}  // namespace jitinject::stacks
