#include "inject/resolver.h"

#include <atomic>

namespace jitinject::inject {
namespace {

using model::Verdict;
using perfdata::Sample;

// Most samples hit the same few functions, so read before writing to a line that all cores share.
void set_flag(u8& flag) {
  const std::atomic_ref shared(flag);
  if (!shared.load(std::memory_order_relaxed)) shared.store(1, std::memory_order_relaxed);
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

class Resolvers::Worker {
 public:
  explicit Worker(Resolvers& shared)
      : shared_(shared),
        registers_(perfdata::register_numbers(shared.target_.machine)),
        window_(shared.options_.window.begin),
        space_(shared.findings_.space) {}

  void resolve(const perfdata::Record& record, const Sample& sample, u64 position) {
    const bool is_sample = record.type == PERF_RECORD_SAMPLE;
    stamp_ = sample.stamp;
    position_ = position;
    time_ = shared_.recording_.time_of(stamp_, position);
    if (!state_ || stamp_.pid != state_pid_ || !state_times_.contains(time_)) switch_process();
    state_->tally.samples += is_sample ? 1 : 0;
    if (record.cpu_mode() >= PERF_RECORD_MISC_GUEST_KERNEL) return;

    const perfdata::EventLayout& layout = *sample.layout;
    if (is_sample && layout.ip && record.cpu_mode() == PERF_RECORD_MISC_USER) {
      ++state_->tally.user_samples[static_cast<size_t>(move(record.bytes.data() + layout.ip))];
    }
    if (!sample.chain.empty()) resolve_chain(perfdata::split_chain(record, sample).user);
    if (!state_->has_code) return;

    for (size_t at = 0; at < sample.branches.size(); at += sizeof(perf_branch_entry)) {
      move(sample.branches.data() + at + offsetof(perf_branch_entry, from));
      move(sample.branches.data() + at + offsetof(perf_branch_entry, to));
    }
    if (is_sample && layout.address && perfdata::is_branch_trace(layout.attr)) {
      move(record.bytes.data() + layout.address);
    }
    if (registers_) resolve_user_state(sample, *registers_);
  }

  void merge_into(Findings& findings) {
    for (const auto& [process, state] : states_) findings.tallies[process] += state.tally;
    findings.space.merge(space_);
    findings.uses.merge(uses_);
    for (const auto& [key, use] : uses_) keep_earlier(findings.uses, key, use);
  }

 private:
  struct ProcessState {
    model::Tally tally;
    WordFilter filter;
    bool has_code = false;
  };

  // A look-up takes a hundred nanoseconds or more, and a few thousand addresses make up most
  // frames.
  struct Answer {
    u64 address;
    u64 from;      // It holds from this time,
    u64 duration;  // for this long.
    u32 offset;    // in the window, or 0 if the address stays
    u32 process : 29;
    u32 verdict : 3;
  };
  static constexpr unsigned kCacheBits = 15;

  void switch_process() {
    process_ = shared_.code_.process_of(stamp_.pid, time_);
    state_pid_ = stamp_.pid;
    state_times_ = stamp_.pid == perfdata::kNoPid
                       ? Range::everything()
                       : shared_.recording_.processes()[process_].lifetime;
    const auto [entry, is_new] = states_.try_emplace(process_);
    state_ = &entry->second;
    if (!is_new) return;
    std::vector<Range> ranges = shared_.code_ranges_[process_];
    state_->has_code = !ranges.empty();
    coarsen(ranges, WordFilter::kRanges - 1);
    if (!shared_.options_.window.empty()) ranges.push_back(shared_.options_.window);
    state_->filter = WordFilter(std::move(ranges), shared_.pointer_mask_);
  }

  const Answer& look_up(u64 address) {
    const u64 hash = (address + (u64{process_} << 40)) * 0x9e3779b97f4a7c15;
    Answer& answer = cache_[hash >> (64 - kCacheBits)];
    if (answer.address != address || time_ - answer.from >= answer.duration ||
        answer.process != process_) [[unlikely]] {
      answer = find_answer(address);
    }
    return answer;
  }

  [[gnu::noinline]] Answer find_answer(u64 address) {
    const model::Resolution found = shared_.code_.index().resolve(process_, address, time_);
    Range times = found.times;
    u64 offset = 0;
    if (found.span) {
      set_flag(shared_.findings_.seen[found.load()]);
      if (const image::Placement* placement = shared_.options_.placement) {
        const u32 start = placement->offset_of(found.load());
        offset = start ? start + (address - found.span->range.begin) : 0;
      }
      if (shared_.options_.collect_uses) {
        note_use(found);
        times.begin = time_ + 1;  // An earlier sample must be noted too.
      }
    } else if (found.verdict == Verdict::kNative) {
      set_flag(
          shared_.findings_.sampled_mappings[found.memory.mapping -
                                             shared_.recording_.processes().mappings().data()]);
    }
    if (!found.span) space_.mark(address);
    return {address,
            times.begin,
            times.empty() ? 0 : times.size(),
            static_cast<u32>(offset),
            process_ & 0x1fffffff,
            static_cast<u32>(found.verdict) & 7};
  }

  void note_use(const model::Resolution& found) {
    const model::Mapping* mapping = found.memory.mapping;
    keep_earlier(uses_,
                 {stamp_.pid, process_, found.addresses.begin, found.load(),
                  mapping ? mapping->record.end : 0},
                 {found.addresses, found.addresses.begin - found.span->range.begin,
                  found.memory.addresses.begin, found.times.begin, time_, position_, stamp_});
  }

  static void keep_earlier(Uses& uses, const UseKey& key, const Use& use) {
    const auto [entry, is_new] = uses.try_emplace(key, use);
    if (use.precedes(entry->second)) entry->second = use;
  }

  // The caller vouches that the record is writable; only its parsed views are const.
  template <class Word>
  static void overwrite(const u8* field, u64 value) {
    store<Word>(const_cast<u8*>(field), static_cast<Word>(value));
  }

  Verdict move(const u8* field) {
    const Answer& answer = look_up(load<u64>(field));
    overwrite<u64>(field, answer.offset ? window_ + answer.offset : answer.address);
    return static_cast<Verdict>(answer.verdict);
  }

  // Each entry is looked up exactly, as perf does: one function's end may be the next one's start.
  void resolve_chain(Bytes frames) {
    if (frames.empty()) return;
    u64 named = 0;
    u64 jit = 0;
    bool repaired = false;
    bool has_caller = false;
    for (size_t at = 0; at < frames.size(); at += sizeof(u64)) {
      const u8* field = frames.data() + at;
      if (perfdata::is_context_marker(load<u64>(field))) [[unlikely]] {
        // Junk from a frame without a frame pointer. perf would drop the whole stack for it.
        if (state_->has_code) overwrite<u64>(field, 0);
        repaired |= state_->has_code;
        continue;
      }
      const Verdict verdict = move(field);
      named += model::is_named(verdict) ? 1 : 0;
      jit += model::is_jit(verdict) ? 1 : 0;
      has_caller |= at == sizeof(u64) && verdict != Verdict::kUnmapped;
    }
    model::Tally& tally = state_->tally;
    tally.named_frames += named;
    tally.unnamed_frames += jit - named;
    ++tally.chains;
    tally.broken_chains += has_caller ? 0 : 1;
    tally.repaired_chains += repaired ? 1 : 0;
  }

  // After a call at its very end, a function's return address is just past it. Unwinders look one
  // byte back, so it moves with that byte. Pointer authentication bits stay as they are.
  template <class Word>
  void move_return_address(const u8* field) {
    const u64 word = load<Word>(field);
    const u64 address = word & shared_.pointer_mask_;
    const u64 before = look_up(address - 1).offset;
    const u64 exact = look_up(address).offset;
    const u64 moved = window_ + (before ? before + 1 : exact);
    if ((before || exact) && moved == static_cast<Word>(moved))
      overwrite<Word>(field, word - address + moved);
  }

  void resolve_user_state(const Sample& sample, const perfdata::RegisterNumbers& numbers) {
    const perfdata::Registers& registers = sample.user_registers;
    if (const u8* ip = registers.find(numbers.ip)) move(ip);
    if (const u8* link = numbers.link ? registers.find(*numbers.link) : nullptr)
      move_return_address<u64>(link);
    if (sample.stack.empty()) return;

    const u8* sp = registers.find(numbers.sp);
    const Range own_stack = sp ? Range::sized(load<u64>(sp), sample.stack.size()) : Range{};
    const size_t word_size = registers.abi ? registers.word_size() : shared_.target_.word_size;
    const Bytes words =
        sample.stack.subspan(std::min(sample.stack.size(), -own_stack.begin % word_size));
    const size_t count = word_size == 8
                             ? state_->filter.select(words, hits_.data())
                             : state_->filter.select_plainly(words, word_size, hits_.data());
    for (const u32 index : std::span(hits_).first(count)) {
      const u8* field = words.data() + (index * word_size);
      if (word_size == 8 && !own_stack.contains(load<u64>(field))) move_return_address<u64>(field);
      // So many 32-bit words are in any window by chance that they must not rule it out.
      if (const u32 word = load<u32>(field);
          word_size == 4 && !own_stack.contains(word) && !shared_.options_.window.contains(word)) {
        move_return_address<u32>(field);
      }
    }
  }

  Resolvers& shared_;
  std::optional<perfdata::RegisterNumbers> registers_;
  u64 window_;
  BigArray<Answer> cache_{size_t{1} << kCacheBits};
  BigArray<u32> hits_{perfdata::kMaxRecordSize / sizeof(u32)};
  std::unordered_map<model::ProcessId, ProcessState> states_;
  AddressSpace space_;
  Uses uses_;

  // The sample at hand
  perfdata::Stamp stamp_;
  u64 position_ = 0;
  u64 time_ = 0;
  model::ProcessId process_ = 0;
  ProcessState* state_ = nullptr;
  u32 state_pid_ = 0;
  Range state_times_;
};

Resolvers::Resolvers(const recording::Recording& recording, const recording::Code& code,
                     AddressSpace space, const ResolveOptions& options)
    : recording_(recording),
      code_(code),
      options_(options),
      target_(code.index().sets().empty()
                  ? recording.header().target().value_or(Target{})
                  : recording.header().target().value_or(code.index().sets().front().target)),
      code_ranges_(recording.processes().all().size()),
      findings_{image::LoadMarks(code.index().load_count()),
                std::vector<u8>(recording.processes().mappings().size()),
                std::vector<model::Tally>(code_ranges_.size()),
                std::move(space),
                {}},
      workers_(std::make_unique<PerWorker<Worker>>()) {
  if (target_.machine == EM_AARCH64) {
    constexpr u64 kSmallestSpace = u64{1} << 39;
    pointer_mask_ =
        std::bit_ceil(std::max(highest_user_address(recording, code.index()), kSmallestSpace)) - 1;
  }
  const bool has_stacks = std::ranges::any_of(
      recording.decoder().layouts(),
      [](const perfdata::EventLayout& layout) { return layout.has(PERF_SAMPLE_STACK_USER); });
  // A parent's id is below its children's.
  for (model::ProcessId id = 0; id < code_ranges_.size(); ++id) {
    std::vector<Range>& ranges = code_ranges_[id];
    if (const std::optional<model::ProcessId> parent = recording.processes()[id].forked_from)
      ranges = code_ranges_[*parent];
    for (const model::CodeSet* set : code.index().own_sets(id)) {
      const std::vector<Range> own =
          has_stacks ? ranges_of(*set) : std::vector{Range::everything()};
      ranges.insert(ranges.end(), own.begin(), own.end());
    }
    coarsen(ranges, WordFilter::kRanges);
  }
}

Resolvers::~Resolvers() = default;

Resolvers::Worker& Resolvers::local() { return workers_->local(*this); }

void Resolvers::resolve(Worker& worker, const perfdata::Record& record, const Sample& sample,
                        u64 position) {
  worker.resolve(record, sample, position);
}

Findings Resolvers::finish() && {
  workers_->for_each([&](Worker& worker) { worker.merge_into(findings_); });
  return std::move(findings_);
}

}  // namespace jitinject::inject
