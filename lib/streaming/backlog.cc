#include "streaming/backlog.h"

#include <algorithm>
#include <map>

#include "jit/recognition.h"
#include "jitdump/quirks.h"

namespace jitinject::streaming {

void Backlog::Dumps::add(const Dumps& more) {
  if (more.written_up_to)
    written_up_to = std::min(*more.written_up_to, written_up_to.value_or(UINT64_MAX));
  may_bring_unwind_data |= more.may_bring_unwind_data;
}

Backlog::Backlog(const jit::Code& code) : processes_(code.index().processes().all().size()) {
  std::map<const jitdump::Dump*, bool> has_frame_pointers;  // Many processes can share a dump.
  for (const jit::Source& source : code.sources()) {
    if (source.kind != jit::SourceKind::kJitdump || source.is_set_aside) continue;
    const jitdump::Dump* dump = source.file ? source.file->dump() : nullptr;
    if (!dump) {
      processes_[source.process].add({0, true});
      continue;
    }
    const auto [entry, is_new] = has_frame_pointers.try_emplace(dump);
    if (is_new) entry->second = jitdump::shows_frame_pointers(*dump);
    // Loads come in time order, and each also stands for the grace period before it.
    const u64 last = dump->times().empty()
                         ? 0
                         : jit::convert_time(code.recording(), source.clock, dump->times().end - 1);
    processes_[source.process].add({last - std::min(last, code.index().grace()), !entry->second});
  }
  for (model::ProcessId id = 0; id < processes_.size(); ++id) {
    // A map has no times, and only the map tells a trampoline, which may keep no frame pointer.
    if (!processes_[id].written_up_to && jit::may_have_trampolines(code.index().processes(), id))
      processes_[id].add({0, true});
    if (const auto parent = code.index().processes()[id].forked_from)
      processes_[id].add(processes_[*parent]);
  }
}

}  // namespace jitinject::streaming
