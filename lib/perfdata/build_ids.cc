#include "perfdata/build_ids.h"

#include <algorithm>
#include <set>

#include "base/append.h"
#include "base/cursor.h"
#include "perfdata/record.h"

namespace jitinject::perfdata {
namespace {

constexpr i32 kHostMachine = -1;
constexpr size_t kIdOffset = sizeof(i32);
constexpr size_t kPathOffset = kIdOffset + kBuildIdCapacity + 4;

// Calls visit(misc, body) for each entry, and returns whether all were whole.
template <class Visit>
bool for_each_entry(Bytes table, const Visit& visit) {
  Cursor cursor(table);
  while (cursor.remaining() > 0) {
    const auto header = cursor.read<perf_event_header>();
    const Bytes body = cursor.take(header.size - kRecordHeaderSize);
    // perf reads the path into a buffer of PATH_MAX bytes.
    if (body.size() <= kPathOffset || body.size() > kPathOffset + kPageSize) return false;
    if (header.misc & kMiscBuildIdSize && body[kIdOffset + kBuildIdCapacity] > kBuildIdCapacity)
      return false;
    visit(header.misc, body);
  }
  return true;
}

}  // namespace

bool is_whole_build_id_table(Bytes table) {
  return for_each_entry(table, [](u16, Bytes) {});
}

std::vector<BuildIdEntry> read_build_ids(Bytes table) {
  std::vector<BuildIdEntry> entries;
  for_each_entry(table, [&](u16 misc, Bytes body) {
    const size_t length =
        misc & kMiscBuildIdSize ? body[kIdOffset + kBuildIdCapacity] : kBuildIdCapacity;
    const Bytes id = body.subspan(kIdOffset, length);
    entries.push_back(
        {std::string(text_to_nul(body.subspan(kPathOffset))), {id.begin(), id.end()}});
  });
  return entries;
}

void append_build_id(Buffer& table, const BuildIdEntry& entry) {
  const size_t length = std::min(entry.id.size(), kBuildIdCapacity);
  Buffer body;
  append<i32>(body, kHostMachine);
  append_bytes(body, Bytes(entry.id).first(length));
  body.resize(kIdOffset + kBuildIdCapacity);
  append<u32>(body, length);
  append_c_string(body, entry.path);
  append_record(table, 0, PERF_RECORD_MISC_USER | kMiscBuildIdSize, body);
}

void merge_build_ids(Buffer& table, Bytes more) {
  std::set<std::string> known;
  for_each_entry(table, [&](u16 /*misc*/, Bytes body) { known.emplace(as_text(body)); });
  for_each_entry(more, [&](u16 misc, Bytes body) {
    if (!known.emplace(as_text(body)).second) return;
    append<perf_event_header>(table, {0, misc, static_cast<u16>(kRecordHeaderSize + body.size())});
    append_bytes(table, body);
  });
}

void append_build_id_records(Buffer& out, Bytes table) {
  for_each_entry(
      table, [&](u16 misc, Bytes body) { append_record(out, record_type::kBuildId, misc, body); });
}

}  // namespace jitinject::perfdata
