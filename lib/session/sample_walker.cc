#include "session/sample_walker.h"

#include "perfdata/registers.h"
#include "session/counters.h"
#include "session/deferred_chains.h"
#include "session/site_finder.h"
#include "session/stack_forms.h"

namespace jitinject::session {
namespace {

using perfdata::Record;
using Use = SiteFinder::Use;

// Turns records into resolved samples, and counts what was named. For one thread.
class SampleWalker {
 public:
  SampleWalker(const Session& session, const Walk& walk, unwind::Unwinder* unwinder,
               const Counters& counters, const DeferredChains& deferred)
      : recording_(session.recording()),
        code_(session.code()),
        machine_(code_.target().machine),
        events_(walk.events),
        unwinder_(unwinder),
        counters_(counters),
        deferred_(deferred),
        finder_(session, walk.sites),
        unknown_site_(walk.sites ? walk.sites->add({}) : 0) {}

  // Its many small calls are made for each sample.
  [[gnu::flatten]] void walk(const recording::Chunk& chunk, SampleConsumer& consumer) {
    const Bytes records = recording_.read(chunk, buffer_);
    deferred_.begin_chunk(records);
    chunk.for_each_record(records, [&](const Record& record, size_t at) {
      if (!recording::holds_frames(record)) return;
      recording_.parse(record, chunk, at, sample_.fields);
      identify(record, chunk.positions.begin + at);
      if (!consumer.selects(sample_)) return;

      prefetch_next(records.subspan(at + record.bytes.size()));
      frames_.clear();
      if (record.type == PERF_RECORD_SAMPLE) {
        unwind();
        resolve_frames();
        sample_.frames = frames_;
        consumer.take(sample_);
      } else if (!record.is_from_guest() && !sample_.fields.user_frames.empty()) {
        count(add_chain(sample_.fields.user_frames, SiteFinder::kReturn, process_, time_),
              sample_.fields.depth());
      }
    });
    consumer.digest_chunk();
  }

  const model::Tallies& tallies() const { return tallies_; }
  const unwind::WalkCounts& walks() const { return walks_; }

 private:
  // The next record is most likely a sample like this one, with its chain in the same place.
  void prefetch_next(Bytes later_records) {
    const Bytes chain = sample_.fields.user_frames;
    if (chain.empty()) return;
    const size_t offset = chain.data() - sample_.record.bytes.data();
    if (offset < later_records.size())
      finder_.prefetch_chain(process_, later_records.subspan(offset));
  }

  // Fills in all but the frames.
  void identify(const Record& record, u64 position) {
    const perfdata::Sample& fields = sample_.fields;
    const perfdata::EventLayout& layout = *fields.layout;
    time_ = recording_.time_of(fields.id, position);
    const model::Process& last = recording_.processes()[process_];
    if (!tally_ || last.pid != fields.id.pid || !last.lifetime.contains(time_)) {
      process_ = code_.process_of(fields.id.pid, time_);
      tally_ = &tallies_[process_];
    }
    if (sample_.tid != fields.id.tid || !thread_name_.times.contains(time_))
      thread_name_ = recording_.threads().name_at(fields.id.tid, time_);
    sample_.record = record;
    sample_.position = position;
    sample_.time = fields.id.time;
    sample_.pid = fields.id.pid;
    sample_.tid = fields.id.tid;
    sample_.process = process_;
    sample_.thread_name = thread_name_.id;
    sample_.event.reset();
    unwound_ = {};
    sample_.cut_at = 0;
    if (record.type != PERF_RECORD_SAMPLE) return;

    sample_.cpu = layout.cpu ? load<i32>(&record.bytes[layout.cpu]) : -1;
    if (!layout.reads_counters()) {
      sample_.period = fields.period(record);
      if (std::ranges::count(events_, layout.index)) sample_.event = layout.index;
    } else if (const Counters::Reading* reading = counters_.growth_at(position)) {
      sample_.period = reading->value;
      sample_.event = reading->event;
    }
  }

  void unwind() {
    const perfdata::Sample& fields = sample_.fields;
    if (!unwinder_ || !fields.layout->has_user_stacks() || sample_.record.is_from_guest()) return;
    const unwind::StackWalk walk = recording_.input().holds_walks
                                       ? stored_walk(fields)
                                       : unwinder_->unwind(fields, process_, time_);
    walks_.add(walk, fields.layout->attr.sample_stack_user);
    unwound_ = walk.frames;
    if (walk.was_cut()) sample_.cut_at = ResolvedSample::kCut;
  }

  void resolve_frames() {
    ++tally_->samples;
    if (!sample_.record.is_from_guest()) {
      add_kernel_frames();
      add_user_frames();
      add_sampled_ip();
    }
    if (frames_.empty()) frames_.push_back(unknown_site_);
  }

  void add_kernel_frames() {
    const Bytes chain = sample_.fields.kernel_frames();
    Use use = SiteFinder::kKernelRunning;
    for (size_t at = 0; at < chain.size(); at += sizeof(u64)) {
      const u64 address = load<u64>(&chain[at]);
      if (perfdata::is_context_marker(address)) continue;
      frames_.push_back(finder_.find(0, address, time_, use).site);
      use = SiteFinder::kKernelReturn;
    }
  }

  void add_user_frames() {
    const perfdata::Sample& fields = sample_.fields;
    if (!unwound_.empty()) {
      count(add_chain(unwound_, SiteFinder::kRunning, process_, time_), 0);
      return;
    }

    const size_t leaf = frames_.size();
    Bytes chain = fields.user_frames;
    if (!chain.empty()) {
      count(add_chain(chain, SiteFinder::kReturn, process_, time_), fields.depth());
      note_depth(fields.depth());
    } else if (const std::optional<u64> cookie = fields.deferred_cookie()) {
      // The thread may have run another program by the time that it returned from the kernel.
      const DeferredChain deferred = deferred_.find(sample_.tid, *cookie);
      chain = deferred.frames;
      const u64 time = std::max(time_, deferred.time);
      add_chain(chain, SiteFinder::kReturn, code_.process_of(sample_.pid, time), time);
      note_depth(chain.size() / sizeof(u64));
    }
    add_link_register(chain, leaf);
    prefer_branch_stack(chain, leaf);
    if (frames_.size() == leaf && fields.layout->has_user_stacks()) add_user_ip();
  }

  void note_depth(u32 depth) {
    const perf_event_attr& attr = sample_.fields.layout->attr;
    if (perfdata::may_be_depth_limit(attr, depth))
      sample_.cut_at = attr.sample_max_stack ? ResolvedSample::kCut : depth;
  }

  // The chain's frames begin at `leaf`.
  void add_link_register(Bytes chain, size_t leaf) {
    if (!unwinder_ || chain.empty() || sample_.fields.user_registers.values.empty()) return;
    const std::optional<u64> caller =
        unwinder_->unsaved_return_address(sample_.fields, load<u64>(chain.data()), process_, time_);
    if (!caller || (chain.size() > sizeof(u64) && load<u64>(&chain[sizeof(u64)]) == *caller))
      return;
    frames_.insert(frames_.begin() + static_cast<ptrdiff_t>(leaf) + 1,
                   finder_.find(process_, *caller, time_, SiteFinder::kReturn).site);
  }

  // For a user stack that cannot be unwound.
  void add_user_ip() {
    const std::optional<perfdata::RegisterNumbers> numbers = perfdata::register_numbers(machine_);
    if (const u8* ip = numbers ? sample_.fields.user_registers.find(numbers->ip) : nullptr)
      frames_.push_back(finder_.find(process_, load<u64>(ip), time_, SiteFinder::kRunning).site);
  }

  // `--call-graph lbr` has the calls in the branch stack.
  void prefer_branch_stack(Bytes chain, size_t leaf) {
    const Bytes branches = sample_.fields.branch_stack;
    if (branches.empty() ||
        !(sample_.fields.layout->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
      return;
    calls_ = {chain.empty() ? load<perf_branch_entry>(branches.data()).to
                            : load<u64>(chain.data())};
    for (size_t at = 0; at < branches.size(); at += sizeof(perf_branch_entry))
      calls_.push_back(load<perf_branch_entry>(&branches[at]).from);
    if (calls_.size() <= frames_.size() - leaf) return;
    frames_.resize(leaf);
    add_chain(array_bytes(calls_), SiteFinder::kRunning, process_, time_);
  }

  // Counts it, and makes it the only frame if there is no other.
  void add_sampled_ip() {
    const u8* ip = sample_.fields.ip_field(sample_.record);
    if (!ip) return;
    const bool is_user = sample_.fields.ip_is_in_user_space(sample_.record);
    const SiteFinder::Found& found =
        finder_.find(process_, load<u64>(ip), time_,
                     is_user ? SiteFinder::kRunning : SiteFinder::kKernelRunning);
    if (is_user) ++tally_->user_samples[found.class_bits];
    if (frames_.empty()) frames_.push_back(found.site);
  }

  ChainCounts add_chain(Bytes chain, Use callers, model::ProcessId process, u64 time) {
    if (chain.empty()) return {};
    return finder_.find_chain(process, chain, time, callers, frames_);
  }

  void count(const ChainCounts& counts, u64 depth) {
    tally_->add_jit_frames(counts.jit, counts.named);
    tally_->chains_of(sample_.fields.layout->index).add(counts.has_caller, counts.in_code, depth);
    tally_->repaired_chains += counts.junk && code_.has_code(process_);
  }

  const recording::Recording& recording_;
  const jit::Code& code_;
  u16 machine_;
  const std::vector<size_t>& events_;
  unwind::Unwinder* unwinder_;
  const Counters& counters_;
  DeferredChains::Reader deferred_;
  SiteFinder finder_;
  u32 unknown_site_;
  model::Tallies tallies_;
  unwind::WalkCounts walks_;
  Buffer buffer_;
  std::vector<u64> calls_;

  // Of the record at hand
  ResolvedSample sample_;
  Bytes unwound_;  // the user frames' addresses, if they came from the user stack
  std::vector<u32> frames_;
  u64 time_ = 0;  // as the model counts it
  model::ProcessId process_ = 0;
  model::Threads::Name thread_name_;
  model::Tally* tally_ = nullptr;
};

}  // namespace

Coverage walk_samples(Session& session, const Walk& walk, Passes& passes) {
  const recording::Recording& recording = session.recording();
  const std::vector<recording::Chunk>& chunks = recording.scan().chunks;
  const Counters counters(recording, walk.events, passes);
  const DeferredChains deferred(recording, passes);
  passes.begin(walk.pass, recording.scan().size());
  const bool has_link_registers = session.code().target().machine == EM_AARCH64 &&
                                  recording.decoder().any_event_has(PERF_SAMPLE_REGS_USER);
  unwind::Unwinder* unwinder = recording.has_user_stacks() || (has_link_registers && walk.sites)
                                   ? session.unwinder()
                                   : nullptr;

  PerWorker<SampleWalker> walkers;

  std::vector<std::unique_ptr<SampleConsumer>> consumers(pipeline_slots());
  std::ranges::generate(consumers, walk.make_consumer);
  pipeline(
      chunks.size(),
      [&](size_t chunk, size_t slot) {
        walkers.local(session, walk, unwinder, counters, deferred)
            .walk(chunks[chunk], *consumers[slot]);
      },
      [&](size_t chunk, size_t slot) {
        consumers[slot]->end_chunk();
        passes.advance(chunks[chunk].positions.size());
      });
  session.require_unchanged();

  Coverage coverage;
  unwind::WalkCounts walks;
  walkers.for_each([&](const SampleWalker& walker) {
    for (const auto& [process, tally] : walker.tallies()) coverage.tallies[process] += tally;
    walks += walker.walks();
  });
  if (recording.has_user_stacks() && unwinder) coverage.unwinding = unwinder->statistics(walks);
  coverage.cannot_unwind = recording.has_user_stacks() && !unwinder;
  return coverage;
}

}  // namespace jitinject::session
