#include "session/deferred_chains.h"

namespace jitinject::session {
namespace {

using DeferredRecords = std::map<DeferredChains::Key, perfdata::Record>;

DeferredRecords deferred_records_in(Bytes records, const perfdata::Decoder& decoder) {
  DeferredRecords found;
  perfdata::Sample fields;
  perfdata::for_each_record(records, [&](const perfdata::Record& record, size_t /*at*/) {
    if (record.type == perfdata::record_type::kCallchainDeferred && decoder.parse(record, fields))
      found.try_emplace({fields.id.tid, load<u64>(record.body().data())}, record);
  });
  return found;
}

}  // namespace

DeferredChains::DeferredChains(const recording::Recording& recording, Passes& passes)
    : recording_(recording) {
  if (!recording.scan().has_deferred_chains) return;
  passes.begin("deferred", 2 * recording.scan().size());
  const std::vector<Key> needed = keys_needed_elsewhere(passes);
  if (needed.empty()) return;
  distant_ = recording.gather<Distant>(
      passes, [&](const recording::Chunk& chunk, Bytes records, std::vector<Distant>& found) {
        for (const auto& [key, record] : deferred_records_in(records, recording.decoder())) {
          if (!std::ranges::binary_search(needed, key)) continue;
          found.push_back({key, &chunk, static_cast<u32>(record.bytes.data() - records.data()),
                           static_cast<u32>(record.bytes.size())});
        }
      });
  std::ranges::stable_sort(distant_, {}, &Distant::key);
}

std::vector<DeferredChains::Key> DeferredChains::keys_needed_elsewhere(Passes& passes) const {
  std::vector<Key> needed = recording_.gather<Key>(
      passes, [&](const recording::Chunk& chunk, Bytes records, std::vector<Key>& keys) {
        const DeferredRecords in_chunk = deferred_records_in(records, recording_.decoder());
        perfdata::Sample sample;
        chunk.for_each_record(records, [&](const perfdata::Record& record, size_t at) {
          if (record.type != PERF_RECORD_SAMPLE) return;
          recording_.parse(record, chunk, at, sample);
          const std::optional<u64> cookie = sample.deferred_cookie();
          if (cookie && !in_chunk.contains({sample.id.tid, *cookie}))
            keys.emplace_back(sample.id.tid, *cookie);
        });
      });
  std::ranges::sort(needed);
  return needed;
}

void DeferredChains::Reader::begin_chunk(Bytes records) {
  if (chains_.recording_.scan().has_deferred_chains)
    in_chunk_ = deferred_records_in(records, chains_.recording_.decoder());
}

DeferredChain DeferredChains::Reader::find(u32 tid, u64 cookie) {
  const Key key{tid, cookie};
  std::optional<perfdata::Record> record;
  if (const auto near = in_chunk_.find(key); near != in_chunk_.end()) {
    record = near->second;
  } else if (const auto far = std::ranges::lower_bound(chains_.distant_, key, {}, &Distant::key);
             far != chains_.distant_.end() && far->key == key) {
    distant_record_.resize(far->size);
    far->chunk->file->read_at(far->chunk->offset + far->offset, distant_record_);
    record = perfdata::parse_record(distant_record_);
  }
  perfdata::Sample fields;
  if (!record || !chains_.recording_.decoder().parse(*record, fields)) return {};
  return {fields.user_frames, chains_.recording_.time_of(fields.id, 0)};
}

}  // namespace jitinject::session
