#include "inject/resolver.h"

#include <atomic>

#include "base/prefetch.h"

namespace jitinject::inject {
namespace {

using model::AddressClass;
using perfdata::Sample;

constexpr size_t kCacheBudget = 12 * kMiB;
constexpr size_t kMostStates = 16384;

// Most samples hit the same few functions, so read before writing to a line that all cores share.
void set_flag(u8& flag) {
  const std::atomic_ref shared(flag);
  if (!shared.load(std::memory_order_relaxed)) shared.store(1, std::memory_order_relaxed);
}

// The record is writable; only its parsed views are const.
template <class Word>
void overwrite(const u8* field, u64 value) {
  store<Word>(const_cast<u8*>(field), static_cast<Word>(value));
}

void keep_earlier(SampledRanges& sampled_ranges, const SampledRangeKey& key,
                  const SampledRange& use) {
  const auto [entry, is_new] = sampled_ranges.try_emplace(key, use);
  if (use.precedes(entry->second)) entry->second = use;
}

// Ranges that cover a set's code, and each function's end, where a return address can be.
std::vector<Range> ranges_of(const model::CodeSet& set) {
  constexpr u64 kNear = 1 * kMiB;
  std::vector<Range> ranges;
  for (const model::Span& span : set.index.spans()) {
    const Range range{span.range.begin, saturating_add(span.range.end, 1)};
    if (ranges.empty() || ranges.back().distance_to(range) > kNear) ranges.emplace_back();
    ranges.back().include(range);
  }
  return ranges;
}

}  // namespace

Resolvers::Resolvers(const session::Session& session, AddressSpace space, const ResolveOptions& how)
    : recording(session.recording()),
      code(session.code()),
      options(how),
      target(code.target()),
      pointer_mask(code.pointer_mask()),
      seen_code{image::LoadMarks(code.index().load_count()),
                std::vector<u8>(recording.processes().mappings().size()),
                {},
                std::move(space),
                {}},
      range_numbers_(recording.processes().all().size()) {
  const bool has_stacks = recording.decoder().any_event_has(PERF_SAMPLE_STACK_USER);
  std::map<const model::CodeSet*, std::vector<Range>> by_set;
  for (const model::CodeSet& set : code.index().sets()) {
    by_set[&set] = has_stacks ? ranges_of(set) : std::vector{set.index.extent()};
    coarsen(by_set[&set], WordFilter::kRanges - 1);
  }

  for (model::ProcessId id = 0; id < range_numbers_.size(); ++id) {
    if (const std::optional<model::ProcessId> parent = recording.processes()[id].forked_from)
      range_numbers_[id] = range_numbers_[*parent];
    if (code.index().own_sets(id).empty()) continue;
    std::vector<Range> ranges = code_ranges(id);
    for (const model::CodeSet* set : code.index().own_sets(id))
      std::ranges::copy(by_set[set], std::back_inserter(ranges));
    coarsen(ranges, WordFilter::kRanges - 1);
    range_numbers_[id] = ranges_.size();
    ranges_.push_back(std::move(ranges));
  }
}

Resolver::Resolver(Resolvers& pass)
    : pass_(pass),
      registers_(perfdata::register_numbers(pass.target.machine)),
      ticks_(pass.recording.is_timed() ? pass.recording.scan().times
                                       : Range{0, pass.recording.scan().size()}),
      hits_(perfdata::kMaxRecordSize / sizeof(u32)),
      last_mapping_(pass.recording.processes()),
      space_(pass.seen_code.space) {}

void Resolver::merge_into(SeenCode& seen_code) {
  drop_states();
  seen_code.tallies.merge(tallies_);
  for (const auto& [process, tally] : tallies_) seen_code.tallies[process] += tally;
  seen_code.space.merge(space_);
  seen_code.sampled_ranges.merge(sampled_ranges_);
  for (const auto& [key, use] : sampled_ranges_) keep_earlier(seen_code.sampled_ranges, key, use);
}

void Resolver::drop_states() {
  for (const auto& [process, state] : states_) tallies_[process] += state.tally;
  states_.clear();
  cached_bytes_ = 0;
}

void Resolver::switch_process() {
  if (states_.size() == kMostStates) drop_states();
  process_ = pass_.code.process_of(id_.pid, time_);
  state_pid_ = id_.pid;
  memo_.ticks = {};
  state_times_ = id_.pid == perfdata::kNoPid ? Range::everything()
                                             : pass_.recording.processes()[process_].lifetime;
  const auto [entry, is_new] = states_.try_emplace(process_);
  state_ = &entry->second;
  if (!is_new) return;
  std::vector<Range> ranges = pass_.code_ranges(process_);
  state_->has_code = pass_.code.has_code(process_);
  if (!pass_.options.window.empty()) ranges.push_back(pass_.options.window);
  state_->filter = WordFilter(std::move(ranges), pass_.pointer_mask);
}

CachedAnswer Resolver::ask_index(u64 address, Range limits) {
  const model::Processes& processes = pass_.recording.processes();
  // The caches cannot hold an answer that is valid for less than a tick, so keep the last one.
  model::Resolution& found = state_->last_found;
  if (!found.addresses.contains(address) || !found.times.contains(time_))
    found = pass_.code.index().resolve(process_, address, time_,
                                       last_mapping_.at(process_, address, time_));
  limits.intersect(found.addresses);

  Range times = found.times;
  u32 offset = 0;
  if (found.span) {
    set_flag(pass_.seen_code.loads[found.load()]);
    const u32 start =
        pass_.options.placement ? pass_.options.placement->offset_of(found.load()) : 0;
    if (start) offset = start + (limits.begin - found.span->range.begin);
    if (pass_.options.collect_ranges) {
      note_range(found);
      times.begin = saturating_add(time_, 1);  // An earlier sample must be noted too.
    }
  } else {
    space_.mark(address);
    if (found.address_class == AddressClass::kNative)
      set_flag(pass_.seen_code.sampled_mappings[processes.id_of(*found.memory.of_code())]);
  }
  return {limits, Answer(found.address_class, offset), ticks_.within(times)};
}

void Resolver::note_range(const model::Resolution& found) {
  const model::Mapping* mapping = found.memory.mapping;
  keep_earlier(
      sampled_ranges_,
      {id_.pid, process_, found.addresses.begin, found.load(), mapping ? mapping->record.end : 0},
      {found.addresses, found.addresses.begin - found.span->range.begin,
       found.memory.addresses.begin, found.times.begin, time_, position_, id_});
}

[[gnu::always_inline]] inline Answer Resolver::look_up_leaf(u64 address) {
  LeafCache::Entry& entry = leaves_.slot(process_, address);
  if (!entry.cached.addresses.contains(address) || !entry.cached.ticks.contains(tick_) ||
      entry.process != process_) {
    entry = {ask_index(address, Range::sized(align_down(address, LeafCache::kBlockSize),
                                             LeafCache::kBlockSize)),
             process_};
  }
  return entry.cached.at(address);
}

inline Answer Resolver::look_up_caller(u64 address) {
  const CallerCache::Entry* entry = state_->callers.view().slot(address);
  return entry->ticks.contains(tick_) ? entry->answer : cache_caller(address).answer;
}

[[gnu::noinline]] CallerCache::Entry Resolver::cache_caller(u64 address) {
  if (cached_bytes_ > kCacheBudget) {
    for (auto& [process, state] : states_) state.callers = {};
    cached_bytes_ = 0;
  }
  const CachedAnswer cached = ask_index(address, Range::sized(address, 1));
  const size_t bytes_before = state_->callers.bytes();
  state_->callers.put({address, cached.answer, cached.ticks});
  cached_bytes_ += state_->callers.bytes() - bytes_before;
  return {address, cached.answer, cached.ticks};
}

void Resolver::prefetch(const Sample& sample) {
  const Bytes frames = sample.user_frames;
  if (!state_ || sample.id.pid != state_pid_ || frames.empty()) return;
  fetch_soon(&leaves_.slot(process_, load<u64>(frames.data())));
  // The outer frames are the same in most samples, and come from the memo.
  constexpr size_t kInnerFrames = 6 * sizeof(u64);
  const CallerCache::View callers = state_->callers.view();
  for (size_t at = sizeof(u64); at < std::min(frames.size(), kInnerFrames); at += sizeof(u64)) {
    fetch_soon(callers.home(load<u64>(&frames[at])));
  }
}

[[gnu::always_inline]] inline Answer Resolver::move_leaf(const u8* field) {
  const u64 address = load<u64>(field);
  const Answer answer = look_up_leaf(address);
  overwrite<u64>(field, answer.apply(address, pass_.options.window.begin));
  return answer;
}

// Leaves these callers in the memo.
[[gnu::always_inline]] inline void Resolver::resolve_callers(Bytes callers) {
  if (!memo_.ticks.contains(tick_)) {
    memo_.depth = 0;
    memo_.ticks = {0, UINT16_MAX};
  }
  const size_t depth = callers.size() / sizeof(u64);
  const u8* field = callers.data() + callers.size();
  ChainMemo::Frame* frame = memo_.frames.data() + 1;
  const ChainMemo::Frame* const end = frame + depth;
  for (const ChainMemo::Frame* known_end = frame + std::min(depth, memo_.depth);
       frame != known_end && frame->address == load<u64>(field - sizeof(u64)); ++frame) {
    overwrite<u64>(field -= sizeof(u64), frame->replacement);
  }

  const u64 window = pass_.options.window.begin;
  const u16 tick = tick_;
  CallerCache::View cache = state_->callers.view();
  TickRange ticks = memo_.ticks;
  for (u64 counts = frame[-1].counts; frame != end; ++frame) {
    const u64 address = load<u64>(field -= sizeof(u64));
    u64 replacement = 0;
    if (perfdata::is_context_marker(address)) [[unlikely]] {
      // Junk from a frame without a frame pointer. perf would take it for an unknown context
      // marker, and drop the whole chain.
      replacement = state_->has_code ? 0 : address;
      counts += ChainMemo::kJunk;
    } else {
      CallerCache::Entry entry = *cache.slot(address);
      if (!entry.ticks.contains(tick)) [[unlikely]] {
        entry = cache_caller(address);
        cache = state_->callers.view();
      }
      ticks.intersect(entry.ticks);
      replacement = entry.answer.apply(address, window);
      counts += ChainMemo::counts_for(entry.answer);
    }
    *frame = {address, replacement, counts};
    overwrite<u64>(field, replacement);
  }
  memo_.ticks = ticks;
  memo_.depth = depth;
}

// Each entry is looked up exactly, as perf does: one function's end may be the next one's start.
inline void Resolver::resolve_chain(const Sample& sample) {
  const Bytes frames = sample.user_frames;
  if (frames.empty()) return;
  resolve_callers(frames.subspan(sizeof(u64)));
  u64 counts = memo_.frames[memo_.depth].counts;
  const u64 of_first_caller = memo_.depth ? counts - memo_.frames[memo_.depth - 1].counts : 0;
  if (!perfdata::is_context_marker(load<u64>(frames.data()))) {
    counts += ChainMemo::counts_for(move_leaf(frames.data()));
  } else if (state_->has_code) {
    overwrite<u64>(frames.data(), 0);
    counts += ChainMemo::kJunk;
  }

  model::Tally& tally = state_->tally;
  tally.add_jit_frames(ChainMemo::count_of(ChainMemo::kJit, counts),
                       ChainMemo::count_of(ChainMemo::kNamed, counts));
  tally.chains_of(sample.layout->index)
      .add(ChainMemo::count_of(ChainMemo::kInCode, of_first_caller) > 0,
           ChainMemo::count_of(ChainMemo::kInCode, counts), sample.depth());
  tally.repaired_chains += state_->has_code && counts >= ChainMemo::kJunk;
}

// After a call at its very end, a function's return address is just past it. Unwinders look one
// byte back, so it moves with that byte. Pointer authentication bits stay as they are.
template <class Word>
void Resolver::move_return_address(const u8* field) {
  const u64 word = load<Word>(field);
  const u64 address = word & pass_.pointer_mask;
  const Answer before = look_up_caller(address - 1);
  const Answer exact = look_up_caller(address);
  if (!before.moves() && !exact.moves()) return;
  const u64 moved =
      pass_.options.window.begin + (before.moves() ? before.offset() + 1 : exact.offset());
  if (moved == static_cast<Word>(moved)) overwrite<Word>(field, word - address + moved);
}

void Resolver::resolve_user_state(const Sample& sample, const perfdata::RegisterNumbers& numbers) {
  const perfdata::Registers& registers = sample.user_registers;
  if (const u8* ip = registers.find(numbers.ip)) move_leaf(ip);
  if (const u8* link = numbers.link ? registers.find(*numbers.link) : nullptr)
    move_return_address<u64>(link);
  if (sample.user_stack.empty()) return;

  const u8* sp = registers.find(numbers.sp);
  const Range own_stack = sp ? Range::sized(load<u64>(sp), sample.user_stack.size()) : Range{};
  const size_t word_size = registers.abi ? registers.word_size() : pass_.target.word_size;
  const Bytes words =
      sample.user_stack.subspan(std::min(sample.user_stack.size(), -own_stack.begin % word_size));
  const size_t count = word_size == 8
                           ? state_->filter.select(words, hits_.data())
                           : state_->filter.select_plainly(words, word_size, hits_.data());
  for (const u32 index : std::span(hits_).first(count)) {
    const u8* field = words.data() + (index * word_size);
    if (word_size == 8) {
      if (!own_stack.contains(load<u64>(field))) move_return_address<u64>(field);
    } else if (const u32 word = load<u32>(field);
               !own_stack.contains(word) && !pass_.options.window.contains(word)) {
      // Words in the window are skipped: by chance, some 32-bit ones are in any window.
      move_return_address<u32>(field);
    }
  }
}

void Resolver::resolve(const perfdata::Record& record, const Sample& sample, u64 position) {
  const bool is_sample = record.type == PERF_RECORD_SAMPLE;
  id_ = sample.id;
  position_ = position;
  time_ = pass_.recording.time_of(id_, position);
  tick_ = ticks_.of(time_);
  if (id_.pid != state_pid_ || !state_times_.contains(time_)) switch_process();
  state_->tally.samples += is_sample ? 1 : 0;
  if (record.is_from_guest()) return;

  const perfdata::EventLayout& layout = *sample.layout;
  // An off-CPU sample's ip is the first entry of its chain, but then no address moves.
  if (const u8* ip = is_sample ? sample.ip_field(record) : nullptr;
      ip && sample.ip_is_in_user_space(record)) {
    const Answer answer = move_leaf(ip);
    ++state_->tally.user_samples[static_cast<size_t>(answer.address_class())];
  }
  resolve_chain(sample);
  if (!state_->has_code) return;

  for (size_t at = 0; at < sample.branch_stack.size(); at += sizeof(perf_branch_entry)) {
    move_leaf(sample.branch_stack.data() + at + offsetof(perf_branch_entry, from));
    move_leaf(sample.branch_stack.data() + at + offsetof(perf_branch_entry, to));
  }
  if (is_sample && layout.address && perfdata::is_branch_trace(layout.attr)) {
    move_leaf(record.bytes.data() + layout.address);
  }
  if (registers_ && layout.has(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER))
    resolve_user_state(sample, *registers_);
}

}  // namespace jitinject::inject
