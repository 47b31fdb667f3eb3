#include "recording/recording.h"

#include "base/error.h"
#include "perfdata/pieces.h"

namespace jitinject::recording {
namespace {

void apply(const TaskEvent& event, model::Processes& processes) {
  if (const auto* mapped = std::get_if<MmapEvent>(&event.what)) {
    processes.map(event.pid, mapped->mapping);
  } else if (const auto* named = std::get_if<CommEvent>(&event.what)) {
    if (named->is_exec) processes.exec(event.pid, event.time, event.after);
    if (named->is_exec || event.pid == event.tid) processes.rename(event.pid, named->name);
  } else if (std::holds_alternative<ExitEvent>(event.what)) {
    processes.exit(event.pid);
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
      decoder_(input_.header, input_.name),
      texts_(std::make_unique<StringPool>()),
      scan_(recording::scan(input_, decoder_, *texts_, passes)),
      processes_(std::move(scan_.mappings), scan_.births),
      is_timed_(recording::is_timed(decoder_)) {
  if (scan_.cut_short && !input_.damage.any()) input_.damage.file = scan_.cut_short->name();
  input_.damage.cut_short |= scan_.cut_short != nullptr;
  build_model();
}

Recording::Recording(perfdata::Input input, Scan scan, std::unique_ptr<StringPool> texts)
    : input_(std::move(input)),
      decoder_(input_.header, input_.name),
      texts_(std::move(texts)),
      scan_(std::move(scan)),
      processes_(std::move(scan_.mappings), scan_.births),
      is_timed_(recording::is_timed(decoder_)) {
  build_model();
}

void Recording::build_model() {
  for (const TaskEvent& event : scan_.events) apply(event, threads_);
  threads_.freeze();
  for (const TaskEvent& event : std::exchange(scan_.events, {})) apply(event, processes_);
  processes_.freeze(scan_.sample_times);

  BigArray<model::Span> spans(scan_.ksymbols.size());
  for (u32 i = 0; i < spans.size(); ++i)
    spans[i] = {scan_.ksymbols[i].range, scan_.ksymbols[i].time, i};
  ksymbols_ = model::SpanIndex(std::move(spans));
}

MutableBytes Recording::read(const Chunk& chunk, Buffer& buffer) const {
  if (buffer.size() < chunk.positions.size()) buffer.resize(chunk.positions.size());
  const MutableBytes records = MutableBytes(buffer).first(chunk.positions.size());
  chunk.file->read_at(chunk.offset, records);
  if (chunk.time_of_synthesized == 0) return records;

  // perf would apply a record of time 0 at once, to samples of the piece before that it still
  // holds.
  perfdata::for_each_record(records, [&](const perfdata::Record& record, size_t /*at*/) {
    if (!record.is_from_kernel() || record.type == PERF_RECORD_SAMPLE) return;
    const perfdata::EventLayout* layout = decoder_.layout_of(record);
    if (layout && perfdata::Decoder::sample_id_of(record, *layout).time == 0)
      perfdata::Decoder::set_time(record, *layout, chunk.time_of_synthesized);
  });
  return records;
}

const model::Mapping* Recording::injected_image() const {
  const std::span<const model::Mapping> mappings = processes_.mappings();
  const auto image =
      std::ranges::find(mappings, model::Mapping::Kind::kJitImage, &model::Mapping::kind);
  return image == mappings.end() ? nullptr : &*image;
}

void Recording::reject(const Chunk& chunk, size_t offset_in_chunk) {
  throw Error(chunk.file->name(), chunk.offset + offset_in_chunk, "a sample is damaged");
}

std::shared_ptr<const Recording> finish_and_scan(perfdata::Input input, Passes& passes) {
  if (input.header.compression_level() && input.segments.size() == 1) {
    auto texts = std::make_unique<StringPool>();
    Scan scan = decompress_and_scan(input, *texts, passes);
    return std::make_shared<Recording>(std::move(input), std::move(scan), std::move(texts));
  }
  perfdata::ZstdStream stream;
  finish_opening(input, stream, passes);
  return std::make_shared<Recording>(std::move(input), passes);
}

Recordings open_recordings(std::span<const std::string> paths, Passes& passes) {
  if (paths.size() == 1)
    return {finish_and_scan(perfdata::begin_opening(paths.front(), passes), passes)};
  Recordings recordings;
  for (perfdata::Pieces& pieces : perfdata::open_pieces(paths, passes)) {
    perfdata::Input whole = pieces.front();
    for (const perfdata::Input& piece : std::span(pieces).subspan(1)) append_piece(whole, piece);
    recordings.push_back(std::make_shared<Recording>(std::move(whole), passes));
    if (pieces.size() == 1 || !recordings.back()->injected_image()) continue;

    // Pieces that were injected one by one each have an image of their own at the same addresses.
    recordings.pop_back();
    for (perfdata::Input& piece : pieces)
      recordings.push_back(std::make_shared<Recording>(std::move(piece), passes));
  }
  return recordings;
}

std::shared_ptr<const Recording> open_recording(std::span<const std::string> paths,
                                                Passes& passes) {
  const Recordings recordings = open_recordings(paths, passes);
  if (recordings.size() == 1) return recordings.front();
  throw NotOneRecording(
      recordings[1]->input().name,
      "more than one input, and this is no uninjected piece of the same recording as " +
          recordings[0]->input().name);
}

}  // namespace jitinject::recording
