#include "stacks/sample_reader.h"

namespace jitinject::stacks {
namespace {

using perfdata::Record;

bool has_branch_call_stack(const perfdata::Sample& sample) {
  return !sample.branch_stack.empty() &&
         sample.layout->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

}  // namespace

SampleReader::SampleReader(Reading& reading)
    : reading_(reading),
      recording_(reading.recording),
      finder_(recording_, reading.code, reading.functions, reading.sites),
      unknown_site_(reading.sites.add({})) {
  const std::vector<u64>& ids = recording_.header().events[reading.event.index].ids;
  event_ids_.insert(ids.begin(), ids.end());
}

void SampleReader::read(const recording::Chunk& chunk, Batch& batch) {
  batch.rows.clear();
  batch.words.clear();
  chunk.for_each_record(batch.records, [&](const Record& record, size_t at) {
    if (!recording::holds_frames(record)) return;
    recording_.parse(record, chunk, at, sample_);
    read_record(record, chunk.positions.begin + at, batch);
  });
}

void SampleReader::read_record(const Record& record, u64 position, Batch& batch) {
  Batch::Row row{.id = sample_.id, .raw = sample_.raw};
  row.is_deferred_part = record.type != PERF_RECORD_SAMPLE;
  if (!row.is_deferred_part && !read_period(record, row)) return;
  time_ = recording_.time_of(row.id, position);
  const model::Process& last = recording_.processes()[process_];
  if (!tally_ || last.pid != row.id.pid || !last.lifetime.contains(time_)) {
    process_ = reading_.code.process_of(row.id.pid, time_);
    tally_ = &tallies_[process_];
  }

  row.key.begin = batch.words.size();
  if (row.is_deferred_part) {
    row.cookie = load<u64>(record.body().data());
    add_user_frames(sample_.user_frames, SiteFinder::kReturn, batch.words);
  } else {
    thread_name_ = recording_.threads().name_at(row.id.tid, time_);
    row.filtered_by = filter();
    row.cookie = sample_.deferred_cookie();
    if (const u32 cpu = sample_.layout->cpu) row.cpu = load<i32>(&record.bytes[cpu]);
    if (!row.filtered_by) {
      add_owner(batch.words);
      add_frames(record, position, batch.words);
    }
  }
  row.key.end = batch.words.size();
  row.hash = profile::SequenceTable::hash(batch.key_of(row));
  batch.rows.push_back(row);
}

// False if the sample says nothing of the chosen event.
bool SampleReader::read_period(const Record& record, Batch::Row& row) const {
  const perfdata::EventLayout& layout = *sample_.layout;
  if (layout.has(PERF_SAMPLE_READ) && layout.attr.read_format & PERF_FORMAT_ID) {
    // With `:S`, a group's leader takes the samples, and reads the counters of all its members.
    for (const perfdata::ReadValue& count : sample_.read_values()) {
      if (!event_ids_.contains(count.id)) continue;
      row.counter = count.id;
      row.period = count.value;
    }
    return row.counter.has_value();
  }
  row.period = layout.attr.freq ? 1 : layout.attr.sample_period;
  if (layout.period) row.period = load<u64>(&record.bytes[layout.period]);
  return layout.index == reading_.event.index;
}

std::optional<Omissions::Filter> SampleReader::filter() const {
  const Selection& selection = reading_.options.selection;
  const perfdata::SampleId& id = sample_.id;
  const auto has_time = [&](Range range) { return range.contains(id.time); };
  if (selection.time && std::ranges::none_of(reading_.times, has_time)) return Omissions::kTime;
  if (!selection.pids.empty() && !selection.pids.contains(id.pid)) return Omissions::kPid;
  if (!selection.tids.empty() && !selection.tids.contains(id.tid)) return Omissions::kTid;
  if (!selection.thread_names.empty() &&
      !selection.thread_names.contains(recording_.threads().text(thread_name_, id.tid))) {
    return Omissions::kThreadName;
  }
  return std::nullopt;
}

void SampleReader::add_owner(std::vector<u32>& key) {
  key.insert(key.end(), {sample_.id.pid, sample_.id.tid, process_, thread_name_});
  for (const perfdata::Field& field : reading_.fields.labels()) {
    std::string value = field.text(sample_.raw).value_or("?");
    const std::scoped_lock lock(reading_.labels_mutex);
    key.push_back(reading_.label_values.add(std::move(value)));
  }
}

void SampleReader::add_frames(const Record& record, u64 position, std::vector<u32>& key) {
  const size_t start = key.size();
  const u32 ip_at = sample_.layout->ip;
  const u64 ip = ip_at ? load<u64>(&record.bytes[ip_at]) : 0;
  ++tally_->samples;
  if (record.cpu_mode() >= PERF_RECORD_MISC_GUEST_KERNEL) {
    key.push_back(unknown_site_);
    return;
  }

  add_kernel_frames(key);
  std::span<const u64> calls;
  if (reading_.unwinder) calls = reading_.unwinder->walk(record, sample_, position);
  if (calls.empty() && has_branch_call_stack(sample_)) {
    const Bytes branches = sample_.branch_stack;
    branch_frames_ = {sample_.user_frames.empty() ? load<perf_branch_entry>(branches.data()).to
                                                  : load<u64>(sample_.user_frames.data())};
    for (size_t at = 0; at < branches.size(); at += sizeof(perf_branch_entry))
      branch_frames_.push_back(load<perf_branch_entry>(&branches[at]).from);
    calls = branch_frames_;
  }
  if (calls.size_bytes() > sample_.user_frames.size()) {
    add_user_frames(array_bytes(calls), SiteFinder::kRunning, key);
  } else {
    add_user_frames(sample_.user_frames, SiteFinder::kReturn, key);
  }

  const bool is_user = record.cpu_mode() == PERF_RECORD_MISC_USER;
  const SiteFinder::Found& sampled = finder_.find(
      process_, ip, time_, is_user ? SiteFinder::kRunning : SiteFinder::kKernelRunning);
  if (is_user) ++tally_->user_samples[sampled.verdict];
  if (key.size() == start) key.push_back(ip_at ? sampled.site : unknown_site_);
}

void SampleReader::add_kernel_frames(std::vector<u32>& key) {
  const Bytes frames = sample_.kernel_frames();
  SiteFinder::Role role = SiteFinder::kKernelRunning;
  for (size_t at = 0; at < frames.size(); at += sizeof(u64)) {
    const u64 address = load<u64>(&frames[at]);
    if (perfdata::is_context_marker(address)) continue;
    key.push_back(finder_.find(0, address, time_, role).site);
    role = SiteFinder::kKernelReturn;
  }
}

void SampleReader::add_user_frames(Bytes frames, SiteFinder::Role callers, std::vector<u32>& key) {
  const size_t count = frames.size() / sizeof(u64);
  key.resize(key.size() + count);
  u32* sites = key.data() + key.size() - count;
  u64 named = 0;
  u64 jit = 0;
  const auto address = [&](size_t i) { return load<u64>(&frames[i * sizeof(u64)]); };
  const auto role = [&](size_t i) { return i == 0 ? SiteFinder::kRunning : callers; };
  // The outer frames are in the cache, and the inner ones arrive while those are looked up.
  constexpr size_t kInnerFrames = 6;
  for (size_t i = 0; i < std::min(count, kInnerFrames); ++i)
    finder_.prefetch(process_, address(i), role(i));
  for (size_t i = count; i-- > 0;) {
    const SiteFinder::Found& found = finder_.find(process_, address(i), time_, role(i));
    sites[i] = found.site;
    const auto verdict = static_cast<model::Verdict>(found.verdict);
    named += model::is_named(verdict);
    jit += model::is_jit(verdict);
  }
  tally_->named_frames += named;
  tally_->unnamed_frames += jit - named;
}

}  // namespace jitinject::stacks
