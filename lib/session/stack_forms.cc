#include "session/stack_forms.h"

#include <algorithm>
#include <memory>

#include "base/append.h"
#include "perfdata/event_descriptions.h"

namespace jitinject::session {
namespace {

// The first word of a stored walk.
struct StoredEnding {
  u32 stop_plus_one = 0;  // 0 if it has no ending
  u32 file_plus_one = 0;
};

void describe_chains(perf_event_attr& attr) {
  constexpr u64 kUserState = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  if ((attr.sample_type & kUserState) != kUserState) return;
  attr.sample_type = (attr.sample_type & ~kUserState) | PERF_SAMPLE_CALLCHAIN;
  attr.sample_regs_user = 0;
  attr.sample_stack_user = 0;
  attr.exclude_callchain_user = 0;
}

// The fields from the call chain up to the end of the user stack.
void append_chain_fields(Buffer& out, const perfdata::Sample& sample, Bytes frames) {
  const size_t count_at = out.size();
  append<u64>(out, 0);
  if (!frames.empty()) {
    append_bytes(out, sample.kernel_frames());
    append<u64>(out, PERF_CONTEXT_USER);
    append_bytes(out, frames);
  } else if (!sample.callchain.empty()) {
    append_bytes(out, sample.callchain.subspan(sizeof(u64)));
  }
  store<u64>(&out[count_at], ((out.size() - count_at) / sizeof(u64)) - 1);
  append_bytes(out, {std::to_address(sample.callchain.end()), sample.user_state_fields.data()});
}

// The fields of the user registers and stack, in at most `room` bytes.
void append_walk_fields(Buffer& out, const perfdata::Sample& sample, const unwind::StackWalk& walk,
                        size_t room) {
  const size_t start = out.size();
  // Registers matter only where the walk gave no frames.
  append<u64>(out,
              walk.frames.empty() ? sample.user_registers.abi : u64{PERF_SAMPLE_REGS_ABI_NONE});
  if (walk.frames.empty()) append_bytes(out, sample.user_registers.values);

  const size_t needed = out.size() - start + (2 * sizeof(u64)) + sizeof(StoredEnding);
  if (needed > room) {
    append<u64>(out, 0);
    return;
  }
  StoredEnding ending;
  if (walk.ending) ending.stop_plus_one = static_cast<u32>(walk.ending->stop) + 1;
  if (walk.ending && walk.ending->file) ending.file_plus_one = *walk.ending->file + 1;
  const Bytes frames =
      walk.frames.first(std::min<u64>(walk.frames.size(), align_down(room - needed, sizeof(u64))));
  append<u64>(out, sizeof ending + frames.size());
  append<StoredEnding>(out, ending);
  append_bytes(out, frames);
  append<u64>(out, sizeof ending + frames.size());
}

}  // namespace

void append_in_form(StackForm form, Buffer& out, const perfdata::Record& record,
                    const perfdata::Sample& sample, const unwind::StackWalk& walk) {
  const size_t start = out.size();
  const Bytes user_state = sample.user_state_fields;
  if (form == StackForm::kCallChain) {
    append_bytes(out, {record.bytes.data(), sample.callchain.data()});
    append_chain_fields(out, sample, walk.frames);
    // perf takes a sample's own function from this field, and not from the chain.
    const u32 ip = sample.layout->ip;
    if (ip && walk.has_replaced_leaf && !walk.frames.empty() && sample.ip_is_in_user_space(record))
      store<u64>(&out[start + ip], load<u64>(walk.frames.data()));
  } else {
    append_bytes(out, {record.bytes.data(), user_state.data()});
    append_walk_fields(out, sample, walk,
                       perfdata::kMaxRecordSize - record.bytes.size() + user_state.size());
  }
  append_bytes(out, {std::to_address(user_state.end()), std::to_address(record.bytes.end())});
  store<u16>(&out[start + offsetof(perf_event_header, size)], out.size() - start);
}

void declare_form(StackForm form, perfdata::Input& input) {
  if (form == StackForm::kCallChain) perfdata::change_attrs(input.header, describe_chains);
  input.holds_walks = form == StackForm::kWalk;
}

unwind::StackWalk stored_walk(const perfdata::Sample& sample) {
  Cursor cursor(sample.user_stack);
  const auto [stop_plus_one, file_plus_one] = cursor.read<StoredEnding>();
  unwind::StackWalk walk{.frames = cursor.rest()};
  if (stop_plus_one) {
    walk.ending = {static_cast<unwind::Stop>(stop_plus_one - 1),
                   file_plus_one ? std::optional(file_plus_one - 1) : std::nullopt};
  }
  return walk;
}

}  // namespace jitinject::session
