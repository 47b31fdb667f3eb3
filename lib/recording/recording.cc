#include "recording/recording.h"

#include "base/error.h"

namespace jitinject::recording {
namespace {

void apply(const TaskEvent& event, model::Processes& processes) {
  if (const auto* mapped = std::get_if<MmapEvent>(&event.what)) {
    processes.map(event.pid, mapped->mapping);
  } else if (const auto* named = std::get_if<CommEvent>(&event.what)) {
    if (named->is_exec) processes.exec(event.pid, event.time, event.after);
    if (named->is_exec || event.pid == event.tid) processes.rename(event.pid, named->name);
  } else if (const auto& forked = std::get<ForkEvent>(event.what); forked.starts_process) {
    if (forked.is_synthesized) {
      processes.note_existing(event.pid, event.after);
    } else {
      processes.fork(event.pid, forked.parent_pid, event.time, event.after);
    }
  }
}

void apply(const TaskEvent& event, model::Threads& threads) {
  if (const auto* named = std::get_if<CommEvent>(&event.what)) {
    threads.rename(event.tid, event.time, named->name);
  } else if (const auto* forked = std::get_if<ForkEvent>(&event.what)) {
    threads.fork(event.tid, forked->parent_tid, event.time);
  }
}

}  // namespace

Recording::Recording(perfdata::Input input, Passes& passes)
    : input_(std::move(input)),
      decoder_(input_.header.events, input_.name),
      scan_(recording::scan(input_, decoder_, texts_, passes)),
      processes_(std::move(scan_.mappings), scan_.births),
      is_timed_(recording::is_timed(decoder_)) {
  input_.damage.cut_short |= scan_.cut_short;
  for (const TaskEvent& event : scan_.events) apply(event, threads_);
  threads_.freeze();
  for (const TaskEvent& event : std::exchange(scan_.events, {})) apply(event, processes_);
  processes_.freeze(scan_.sample_times);
}

void Recording::reject(const Chunk& chunk, size_t offset_in_chunk) {
  throw Error(chunk.file->name(), chunk.offset + offset_in_chunk, "a sample is damaged");
}

}  // namespace jitinject::recording
