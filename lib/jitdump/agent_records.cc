#include "jitdump/agent_records.h"

#include "base/cursor.h"
#include "base/limits.h"

namespace jitinject::jitdump {

Bytes take_additions(Record& record) {
  Bytes& bytes = record.fields.bytes;
  const u64 size = u64{record.fields.u32_at(bytes.size() - sizeof(u32))} + sizeof(u32);
  if (size > bytes.size() - kDebugInfoSize) return {};
  const Bytes additions = bytes.last(size).first(size - sizeof(u32));
  bytes = bytes.first(bytes.size() - size);
  return additions;
}

Inlining read_inlining(Bytes additions) {
  Cursor cursor(additions);
  Cursor calls(cursor.take_array(cursor.read<u32>(), sizeof(AgentCall)));
  Inlining inlining;
  while (cursor.remaining() > 0)
    inlining.methods.push_back({cursor.read_c_string(), cursor.read_c_string()});
  std::vector<u32> depths{0};
  while (calls.remaining() > 0) {
    const AgentCall call = inlining.calls.emplace_back(calls.read<AgentCall>());
    if (call.method >= inlining.methods.size() || call.caller >= depths.size() ||
        depths.emplace_back(depths[call.caller] + 1) >= limits::kInlinedFrames)
      return {};
  }
  return cursor.ok() ? inlining : Inlining();
}

void for_each_method(Record table, const std::function<void(u64, u64)>& visit) {
  Cursor cursor(take_additions(table));
  cursor.read_c_string();
  while (cursor.remaining() > 0) {
    const u64 offset = table.end() + cursor.offset();
    const bool is_sound = cursor.read_c_string().size() <= limits::kNameSize;
    if (const u64 address = cursor.read<u64>(); is_sound && address != 0) visit(offset, address);
  }
}

std::optional<Inlining::Method> method_at(Record table, u64 offset) {
  const Bytes additions = take_additions(table);
  if (offset - table.end() >= additions.size()) return std::nullopt;
  return Inlining::Method{text_to_nul(additions.subspan(offset - table.end())),
                          text_to_nul(additions)};
}

}  // namespace jitinject::jitdump
