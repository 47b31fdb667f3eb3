#include "collect/stack_counter.h"

#include "base/huge_heap.h"

namespace jitinject::collect {

using profile::Timeline;
using session::ResolvedSample;

// Counts one chunk at a time. Stacks are added up in parallel, and only the timeline is written in
// order. What runs for each sample is flattened, since its many small calls add up.
class StackCounter::Batch final : public session::SampleConsumer {
 public:
  explicit Batch(StackCounter& counter) : counter_(counter), fields_(counter.fields_) {}

  [[gnu::flatten]] bool selects(const ResolvedSample& sample) override {
    // Unless an event was named, the others' samples are counted too, as inject and check do.
    const bool is_of_other_event = !sample.event && sample.record.type == PERF_RECORD_SAMPLE;
    if (is_of_other_event && !counter_.options_.event.empty()) return false;
    spent_ = {{}, profile::State::kRunning};
    if (counter_.time_spent_ && sample.event) {
      spent_ = counter_.time_spent_->of(sample);
      if (spent_.span.empty()) return false;
    }
    const std::optional<profile::Filter> filter = counter_.filter(sample, spent_);
    if (!sample.event) return !filter;
    ++omissions_.samples;
    if (filter) ++omissions_.filtered[*filter];
    return !filter;
  }

  [[gnu::flatten]] void take(const ResolvedSample& sample) override {
    if (!sample.event) return;
    const Formula::Result weight = weigh(sample);
    if (weight.fault != Formula::Fault::kNone) {
      ++omissions_.unweighable[static_cast<size_t>(weight.fault)];
      return;
    }
    if (!stacks_) stacks_ = &counter_.batch_of_worker();
    add_moments(sample,
                counter_.time_spent_ || counter_.options_.weight ? weight.value : sample.period);
    const std::span<u32> key = stacks_->begin_stack(1 + sample.frames.size());
    key.front() = head_of(sample);
    std::copy_n(sample.frames.data(), sample.frames.size(), key.data() + 1);
    stacks_->end_stack(key.size(),
                       {1, counter_.time_spent_ ? weight.value : sample.period, weight.value},
                       sample.position);
  }

  void digest_chunk() override {
    if (!stacks_) return;
    counter_.stacks_.add(*stacks_);
    for (Timeline::Moment& moment : moments_) moment.stack = stacks_->id(moment.stack);
    std::exchange(stacks_, nullptr)->clear();
  }

  void end_chunk() override {
    counter_.times_.include(std::exchange(times_, {}));
    counter_.omissions_ += std::exchange(omissions_, {});
    if (counter_.timeline_) counter_.timeline_->add(moments_);
    moments_.clear();
  }

 private:
  bool is_wait() const { return spent_.state != profile::State::kRunning; }

  Formula::Result weigh(const ResolvedSample& sample) {
    if (!counter_.time_spent_) return fields_.weigh(sample.fields.raw, sample.period);
    if (!is_wait() || !counter_.options_.time) return {spent_.span.size()};
    u64 selected = 0;
    for (const Range part : counter_.selected_parts(spent_.span)) selected += part.size();
    return {selected};
  }

  u32 head_of(const ResolvedSample& sample) {
    StackHead& head = last_head_;
    const auto was =
        std::tie(head.pid, head.tid, head.process, head.thread_name, head.cut_at, head.state);
    const auto is = std::tie(sample.pid, sample.tid, sample.process, sample.thread_name,
                             sample.cut_at, spent_.state);
    if (last_head_number_ && was == is && head.labels.empty()) return *last_head_number_;
    head = {sample.pid,         sample.tid,    sample.process,
            sample.thread_name, sample.cut_at, spent_.state};
    for (const perfdata::Field& field : fields_.labels())
      head.labels.push_back(field.text(sample.fields.raw).value_or("?"));
    return last_head_number_.emplace(counter_.heads_.add(head));
  }

  void add_moments(const ResolvedSample& sample, u64 weight) {
    const u32 row = stacks_->size();
    const auto add = [&](const Timeline::Moment& moment) {
      times_.include(moment.span());
      if (counter_.timeline_) moments_.push_back(moment);
    };
    if (perfdata::is_made_up(sample.time)) {
      // A timeline must have it somewhere, so there it is at the end.
      const Range recorded = counter_.recording_.scan().times;
      if (counter_.timeline_) add({recorded.end - !recorded.empty(), row, sample.cpu, weight});
    } else if (is_wait()) {
      for (const Range part : counter_.selected_parts(spent_.span)) {
        if (!part.empty()) add({part.begin, row, sample.cpu, part.size(), part.size()});
      }
    } else {
      add({sample.time, row, sample.cpu, weight});
    }
  }

  StackCounter& counter_;
  EventFields fields_;
  Wait spent_;  // by the sample at hand
  StackHead last_head_;
  std::optional<u32> last_head_number_;

  profile::StackTally::Batch* stacks_ = nullptr;  // its worker's, until the chunk is digested
  std::vector<Timeline::Moment> moments_;         // Until then, each one's stack is a row of that.
  Range times_;
  Omissions omissions_;
};

profile::StackTally::Batch& StackCounter::batch_of_worker() {
  constexpr u64 kManySamples = 100'000;
  const std::vector<u64>& samples = recording_.scan().samples_by_event;
  // Native lines take the most memory, and need what was freed to be given back.
  if (!options_.native_lines && std::ranges::max(samples) >= kManySamples) put_heap_in_huge_pages();
  return batches_.local();
}

std::unique_ptr<session::SampleConsumer> StackCounter::make_consumer() {
  return std::make_unique<Batch>(*this);
}

void StackCounter::add(const UnseenWait& wait, Words sites) {
  const auto& [thread, span] = wait;
  const std::optional<model::ProcessId> process =
      recording_.processes().find(thread.pid, span.begin);
  if (!process) return;
  const ResolvedSample sample{
      .time = span.begin,
      .pid = thread.pid,
      .tid = thread.tid,
      .thread_name = recording_.threads().name_at(thread.tid, span.begin).id};
  ++omissions_.samples;
  if (const std::optional<profile::Filter> left_out =
          filter(sample, {span, profile::State::kBlocked})) {
    ++omissions_.filtered[*left_out];
    return;
  }
  const std::vector<Range> parts = selected_parts(span);
  u64 length = 0;
  for (const Range part : parts) length += part.size();

  profile::StackTally::Batch batch;
  const std::span<u32> key = batch.begin_stack(1 + sites.size());
  key.front() = heads_.add(
      {thread.pid, thread.tid, *process, sample.thread_name, 0, profile::State::kBlocked});
  std::ranges::copy(sites, key.begin() + 1);
  batch.end_stack(key.size(), {1, length, length}, position_limit_++);
  stacks_.add(batch);
  for (const Range part : parts) {
    times_.include(part);
    const Timeline::Moment moment{part.begin, batch.id(0), -1, part.size(), part.size()};
    if (timeline_ && !part.empty()) timeline_->add({&moment, 1});
  }
}

std::vector<Range> StackCounter::selected_parts(Range wait) const {
  if (!options_.time) return {wait};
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

std::optional<profile::Filter> StackCounter::filter(const ResolvedSample& sample,
                                                    const Wait& spent) const {
  if (options_.time) {
    const auto has_time = [&](Range range) { return range.contains(sample.time); };
    const bool is_selected = spent.state == profile::State::kRunning
                                 ? std::ranges::any_of(selected_times_, has_time)
                                 : !selected_parts(spent.span).empty();
    if (!is_selected || perfdata::is_made_up(sample.time)) return profile::Filter::kTime;
  }
  return options_.selection.filter_thread(sample.pid, sample.tid, [&] {
    return recording_.threads().text(sample.thread_name, sample.tid);
  });
}

}  // namespace jitinject::collect
