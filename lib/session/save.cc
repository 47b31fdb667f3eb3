#include "session/save.h"

#include "base/append.h"
#include "perfdata/writer.h"
#include "session/stack_forms.h"

namespace jitinject::session {

void save(const recording::Recording& recording, const io::File& file) {
  perfdata::Input input = recording.input();
  const bool holds_walks = input.holds_walks;
  if (holds_walks) declare_form(StackForm::kCallChain, input);
  input.header.features.erase(perfdata::feature::kCompressed);

  perfdata::Writer writer(file, perfdata::Format::kFile, input.header);
  Buffer buffer;
  Buffer with_chains;
  perfdata::Sample sample;
  for (const recording::Chunk& chunk : recording.scan().chunks) {
    const Bytes records = recording.read(chunk, buffer);
    if (!holds_walks) {
      writer.write(records);
      continue;
    }
    with_chains.clear();
    perfdata::for_each_record(records, [&](const perfdata::Record& record, size_t at) {
      if (record.type == PERF_RECORD_SAMPLE) recording.parse(record, chunk, at, sample);
      if (record.type == PERF_RECORD_SAMPLE && sample.layout->has_user_stacks()) {
        append_in_form(StackForm::kCallChain, with_chains, record, sample, stored_walk(sample));
      } else {
        append_bytes(with_chains, record.bytes);
      }
    });
    writer.write(with_chains);
  }
  writer.finish(input.header);
}

}  // namespace jitinject::session
