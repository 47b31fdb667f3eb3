#include "streaming/stack_replacer.h"

#include "base/append.h"
#include "base/error.h"
#include "io/spool.h"

namespace jitinject::streaming {

std::vector<StackAt> find_stacks(Bytes records, u64 position, const perfdata::Decoder& decoder,
                                 std::string_view file, u64 offset) {
  std::vector<StackAt> stacks;
  perfdata::Sample sample;
  const size_t size =
      perfdata::for_each_record(records, [&](const perfdata::Record& record, size_t at) {
        if (!recording::holds_frames(record)) return;
        if (!decoder.parse(record, sample)) throw Error(file, offset + at, "a sample is damaged");
        if (record.type == PERF_RECORD_SAMPLE && sample.layout->has_user_stacks())
          stacks.push_back({at, position + at});
      });
  if (size != records.size()) throw Error(file, "the file changed while being read");
  return stacks;
}

StackReplacer::StackReplacer(session::Session& session, session::StackForm form, Dumps dumps)
    : session_(session), unwinder_(session.unwinder()), form_(form) {
  invariant(unwinder_, "only stacks of a known machine are replaced");
  if (dumps == Dumps::kGrowing) backlog_.emplace(session.code());
}

std::optional<unwind::StackWalk> StackReplacer::walk(const perfdata::Sample& sample,
                                                     u64 position) const {
  if (sample.user_registers.values.empty()) return unwind::StackWalk{};
  const recording::Recording& recording = session_.recording();
  const u64 time = recording.time_of(sample.id, position);
  // Only the whole recording tells whose such a sample is.
  if (backlog_ &&
      (sample.id.pid == perfdata::kNoPid || !recording.processes().find(sample.id.pid, time)))
    return std::nullopt;

  const model::ProcessId process = session_.code().process_of(sample.id.pid, time);
  const unwind::StackWalk walk = unwinder_->unwind(sample, process, time);
  if (!backlog_ || !walk.met_undescribed_code || !backlog_->may_describe(process, time))
    return walk;
  // A walk by frame pointers can look sound and yet skip frames, in code that keeps none.
  const bool must_wait = backlog_->may_bring_unwind_data(process) ||
                         walk.is_stuck_outside_files() || walk.may_lack_caller;
  return must_wait ? std::nullopt : std::optional(walk);
}

Unwalked StackReplacer::replace(Bytes records, std::span<const StackAt> stacks,
                                unwind::WalkCounts& counts) const {
  Unwalked result;
  perfdata::Sample sample;
  size_t done = 0;
  for (const auto [offset, position] : stacks) {
    const perfdata::Record record =
        perfdata::parse_record(records.subspan(offset)).value_or(perfdata::Record{});
    invariant(session_.recording().decoder().parse(record, sample), "a stack's sample is sound");
    append_bytes(result.records, records.subspan(done, offset - done));
    done = offset + record.bytes.size();

    if (const auto walked = record.is_from_guest() ? unwind::StackWalk{} : walk(sample, position)) {
      append_in_form(form_, result.records, record, sample, *walked);
      counts.add(*walked, sample.layout->attr.sample_stack_user);
    } else {
      result.stacks.push_back({result.records.size(), position});
      append_bytes(result.records, record.bytes);
    }
  }
  append_bytes(result.records, records.subspan(done));
  return result;
}

Unwound unwind_into_chains(session::Session& session, Passes& passes) {
  const recording::Recording& recording = session.recording();
  const std::vector<recording::Chunk>& chunks = recording.scan().chunks;
  passes.begin("unwind", recording.scan().size());
  const StackReplacer replacer(session, session::StackForm::kCallChain,
                               StackReplacer::Dumps::kWhole);
  perfdata::Input input = recording.input();
  io::Spool spool(input.name);
  PerWorker<Buffer> buffers;
  PerWorker<unwind::WalkCounts> counts;
  std::vector<Buffer> slots(pipeline_slots());
  // A chunk shrinks to a few kilobytes, and writes that small get small, costly folios.
  constexpr size_t kWriteSize = 256 * kKiB;
  Buffer unwritten;
  pipeline(
      chunks.size(),
      [&](size_t index, size_t slot) {
        const recording::Chunk& chunk = chunks[index];
        const Bytes records = recording.read(chunk, buffers.local());
        const std::vector<StackAt> stacks = find_stacks(
            records, chunk.positions.begin, recording.decoder(), chunk.file->name(), chunk.offset);
        slots[slot] = replacer.replace(records, stacks, counts.local()).records;
      },
      [&](size_t index, size_t slot) {
        append_bytes(unwritten, slots[slot]);
        if (unwritten.size() >= kWriteSize || index + 1 == chunks.size()) {
          spool.append(unwritten);
          unwritten.clear();
        }
        passes.advance(chunks[index].positions.size());
      });
  session.require_unchanged();

  unwind::WalkCounts all;
  counts.for_each([&](const unwind::WalkCounts& some) { all += some; });
  session::declare_form(session::StackForm::kCallChain, input);
  const Range whole{0, spool.size()};
  input.segments = {{std::make_shared<io::InputFile>(std::move(spool).finish()), whole}};
  return {std::make_shared<recording::Recording>(std::move(input), passes),
          session.unwinder()->statistics(all)};
}

}  // namespace jitinject::streaming
