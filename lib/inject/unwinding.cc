#include "inject/unwinding.h"

#include "base/append.h"
#include "io/spool.h"
#include "perfdata/event_descriptions.h"
#include "unwind/unwinder.h"

namespace jitinject::inject {
namespace {

using perfdata::Record;
using perfdata::Sample;

void describe_chains(perf_event_attr& attr) {
  constexpr u64 kUserState = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  if ((attr.sample_type & kUserState) != kUserState) return;
  attr.sample_type = (attr.sample_type & ~kUserState) | PERF_SAMPLE_CALLCHAIN;
  attr.sample_regs_user = 0;
  attr.sample_stack_user = 0;
  attr.exclude_callchain_user = 0;
}

void append_unwound(Buffer& out, const Record& record, const Sample& sample,
                    std::span<const u64> frames) {
  const size_t start = out.size();
  const Bytes field = sample.callchain;
  append_bytes(out, {record.bytes.data(), field.data()});
  const size_t count_at = out.size();
  append<u64>(out, 0);
  if (frames.size_bytes() > sample.user_frames.size()) {
    append_bytes(out, sample.kernel_frames());
    append<u64>(out, PERF_CONTEXT_USER);
    append_bytes(out, array_bytes(frames));
  } else if (!field.empty()) {
    append_bytes(out, field.subspan(sizeof(u64)));
  }
  store<u64>(&out[count_at], ((out.size() - count_at) / sizeof(u64)) - 1);
  append_bytes(out, {std::to_address(field.end()), sample.user_state_fields.data()});
  append_bytes(
      out, {std::to_address(sample.user_state_fields.end()), std::to_address(record.bytes.end())});
  store<u16>(&out[start + offsetof(perf_event_header, size)], out.size() - start);
}

// Gives `keep` the records of each chunk in turn, unwound.
unwind::Statistics unwind_all(const Analysis& analysis, const Options& options, Passes& passes,
                              const std::function<void(Bytes)>& keep) {
  const recording::Recording& recording = *analysis.recording;
  const std::vector<recording::Chunk>& chunks = recording.scan().chunks;
  passes.begin("unwind", recording.scan().size());
  dso::Dsos files;
  unwind::Unwinder unwinder(
      recording, *analysis.code, *analysis.functions,
      files.add(recording, analysis.code->target(),
                dso::search_paths_for(recording, options.sources, options.native_files)));

  PerWorker<Buffer> buffers;
  std::vector<Buffer> slots(pipeline_slots());
  const auto prepare = [&](size_t index, size_t slot) {
    const recording::Chunk& chunk = chunks[index];
    Buffer& out = slots[slot];
    out.clear();
    Sample sample;
    chunk.for_each_record(buffers.local(), [&](const Record& record, size_t at) {
      const bool is_sample = record.type == PERF_RECORD_SAMPLE;
      if (is_sample) recording.parse(record, chunk, at, sample);
      if (is_sample && unwind::has_user_stacks(*sample.layout)) {
        append_unwound(out, record, sample,
                       unwinder.walk(record, sample, chunk.positions.begin + at));
      } else {
        append_bytes(out, {record.bytes.data(), record.extent()});
      }
    });
  };
  pipeline(chunks.size(), prepare, [&](size_t index, size_t slot) {
    keep(slots[slot]);
    passes.advance(chunks[index].positions.size());
  });
  files.require_unchanged();
  analysis.functions->require_unchanged();
  return unwinder.walks();
}

}  // namespace

void replace_stacks_by_chains(Analysis& analysis, const Options& options, Passes& passes) {
  perfdata::Input input = analysis.recording->input();
  io::Spool spool(input.name);
  analysis.walks = unwind_all(analysis, options, passes, [&](Bytes out) { spool.append(out); });

  perfdata::change_attrs(input.header, describe_chains);
  const Range all{0, spool.size()};
  input.segments = {{std::make_shared<io::File>(std::move(spool).finish()), all}};
  auto unwound = std::make_shared<recording::Recording>(options.input, std::move(input), passes);
  auto functions = std::make_unique<jit::FunctionStore>();
  analysis.code = std::make_unique<jit::Code>(*unwound, *analysis.code, *functions, passes);
  analysis.functions = std::move(functions);
  analysis.recording = std::move(unwound);
}

void try_unwinding(Analysis& analysis, const Options& options, Passes& passes) {
  if (unwind::has_user_stacks(*analysis.recording) &&
      unwind::supported_machine(*analysis.recording, *analysis.code)) {
    analysis.walks = unwind_all(analysis, options, passes, [](Bytes) {});
  }
}

}  // namespace jitinject::inject
