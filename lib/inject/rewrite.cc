#include "inject/rewrite.h"

#include "base/append.h"
#include "perfdata/compression.h"

namespace jitinject::inject {
namespace {

using recording::Chunk;
using recording::Recording;

Bytes read_and_resolve(const Recording& recording, const Chunk& chunk, Resolvers& resolvers,
                       Buffer& buffer) {
  Resolver& resolver = resolvers.local();
  struct Parsed {
    perfdata::Record record;
    perfdata::Sample sample;
    u64 position = 0;
  };
  // Samples wait here between their prefetch and their turn.
  std::array<Parsed, 4> queue;
  size_t count = 0;
  const auto resolve = [&](size_t number) {
    const Parsed& parsed = queue[number % queue.size()];
    resolver.resolve(parsed.record, parsed.sample, parsed.position);
  };
  const Bytes records = recording.read(chunk, buffer);
  chunk.for_each_record(records, [&](const perfdata::Record& record, size_t at) {
    if (!recording::holds_frames(record)) return;
    if (count >= queue.size()) resolve(count);
    Parsed& parsed = queue[count++ % queue.size()];
    parsed.record = record;
    parsed.position = chunk.positions.begin + at;
    recording.parse(record, chunk, at, parsed.sample);
    resolver.prefetch(parsed.sample);
  });
  for (size_t number = count - std::min(count, queue.size()); number < count; ++number)
    resolve(number);
  return records;
}

// Those that start within the chunk. The last chunk also has those at the very end.
std::span<const Edit> edits_of(const Chunk& chunk, bool is_last, std::span<const Edit> edits) {
  const auto from = [&](u64 position) {
    return std::ranges::lower_bound(edits, position, {},
                                    [](const Edit& edit) { return edit.removed.begin; });
  };
  return {from(chunk.positions.begin), is_last ? edits.end() : from(chunk.positions.end)};
}

Bytes apply(std::span<const Edit> edits, Bytes records, u64 first_position, Buffer& out) {
  if (edits.empty()) return records;
  out.clear();
  u64 copied = 0;
  for (const Edit& edit : edits) {
    invariant(edit.removed.begin >= first_position + copied &&
                  edit.removed.end <= first_position + records.size(),
              "edits are in order, apart, and within a chunk");
    append_bytes(out, records.subspan(copied, edit.removed.begin - first_position - copied));
    append_bytes(out, edit.added);
    copied = edit.removed.end - first_position;
  }
  append_bytes(out, records.subspan(copied));
  return out;
}

}  // namespace

void survey(const Recording& recording, Resolvers& resolvers, Passes& passes) {
  const std::vector<Chunk>& chunks = recording.scan().chunks;
  passes.begin("survey", recording.scan().size());
  PerWorker<Buffer> buffers;
  parallel_for(chunks.size(), [&](size_t index) {
    passes.advance(read_and_resolve(recording, chunks[index], resolvers, buffers.local()).size());
  });
}

void rewrite(const Recording& recording, Resolvers& resolvers, std::span<const Edit> edits,
             int compression_level, perfdata::Writer& writer, Passes& passes) {
  const std::vector<Chunk>& chunks = recording.scan().chunks;
  passes.begin("rewrite", recording.scan().size());
  if (compression_level == 0) {
    u64 size = recording.scan().size();
    for (const Edit& edit : edits) size += edit.added.size();
    writer.expect(size);
  }

  struct Slot {
    Buffer read;
    Buffer edited;
    Buffer compressed;
    Bytes ready;
  };
  std::vector<Slot> slots(pipeline_slots());
  PerWorker<perfdata::Compressor> compressors;
  const auto prepare = [&](size_t index, size_t slot_index) {
    const Chunk& chunk = chunks[index];
    Slot& slot = slots[slot_index];
    slot.ready = apply(edits_of(chunk, index + 1 == chunks.size(), edits),
                       read_and_resolve(recording, chunk, resolvers, slot.read),
                       chunk.positions.begin, slot.edited);
    if (compression_level == 0) return;
    slot.compressed.clear();
    compressors.local(compression_level).compress(slot.ready, slot.compressed);
    slot.ready = slot.compressed;
  };
  // Linux lets one thread at a time write to a file's pages, so writing in order loses nothing.
  pipeline(chunks.size(), prepare, [&](size_t index, size_t slot) {
    writer.write(slots[slot].ready);
    passes.advance(chunks[index].positions.size());
  });
  writer.flush();
}

void overwrite_edits(const io::File& file, u64 records_offset, std::span<const Edit> written,
                     std::span<const Edit> edits) {
  const auto shape = [](const Edit& edit) { return std::pair(edit.removed, edit.added.size()); };
  invariant(std::ranges::equal(written, edits, {}, shape, shape),
            "the image's name and build id change no record's size");
  u64 shift = records_offset;
  for (const Edit& edit : edits) {
    file.write_at(edit.removed.begin + shift, edit.added);
    shift += edit.added.size() - edit.removed.size();
  }
}

}  // namespace jitinject::inject
