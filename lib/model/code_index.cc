#include "model/code_index.h"

namespace jitinject::model {
namespace {

bool is_file(const Mapping* mapping) {
  return mapping && mapping->kind != Mapping::Kind::kAnonymous;
}

Verdict verdict_without_load(const Mapping* mapping, bool is_loaded_later) {
  if (!mapping) return is_loaded_later ? Verdict::kLoadedLater : Verdict::kUnmapped;
  if (mapping->kind == Mapping::Kind::kJitImage) return Verdict::kInjected;
  if (is_file(mapping)) return mapping->executable ? Verdict::kNative : Verdict::kUnmapped;
  if (is_loaded_later) return Verdict::kLoadedLater;
  return mapping->executable ? Verdict::kUndescribed : Verdict::kUnmapped;
}

}  // namespace

CodeIndex::CodeIndex(const Processes& processes, u64 grace)
    : processes_(&processes), grace_(grace), own_(processes.all().size()) {}

void CodeIndex::add(ProcessId process, Origin origin, Target target, SpanIndex loads) {
  if (loads.empty()) return;
  const auto first_load = static_cast<LoadId>(load_count_);
  load_count_ += loads.spans().size();
  sets_.push_back({(*processes_)[process].pid, target, std::move(loads), first_load});
  (origin == Origin::kDump ? own_[process].dump : own_[process].map) = &sets_.back();
}

std::vector<const CodeSet*> CodeIndex::own_sets(ProcessId process) const {
  std::vector sets{own_[process].map, own_[process].dump};
  std::erase(sets, nullptr);
  return sets;
}

std::vector<const CodeSet*> CodeIndex::visible_sets(ProcessId process) const {
  std::vector<const CodeSet*> sets;
  for (std::optional<ProcessId> at = process; at; at = (*processes_)[*at].forked_from) {
    for (const CodeSet* set : own_sets(*at)) sets.push_back(set);
  }
  return sets;
}

// A child sees its parent's loads up to the fork, and later ones too where they share the memory.
CodeIndex::Candidates CodeIndex::search(const CodeSet* Own::* kind, ProcessId process, u64 address,
                                        u64 time, Resolution& resolution) const {
  const bool is_shared = resolution.memory.mapping && resolution.memory.mapping->shared;
  Candidates best;
  u64 horizon = time;
  for (std::optional<ProcessId> at = process; at; at = (*processes_)[*at].forked_from) {
    const bool is_live = *at == process || is_shared;
    if (const CodeSet* set = own_[*at].*kind) {
      const Cover cover = set->index.find(address, is_live ? time : horizon);
      resolution.addresses.intersect(cover.addresses);
      if (is_live) resolution.times.intersect(cover.times);
      if (cover.current && (!best.current.span || best.current.span->time < cover.current->time)) {
        best.current = {set, cover.current};
      }
      if (is_live && cover.next && (!best.next.span || cover.next->time < best.next.span->time)) {
        best.next = {set, cover.next};
      }
    }
    horizon = std::min(horizon, (*processes_)[*at].lifetime.begin);
  }
  return best;
}

// Whether a file has had the address between the load and the time being resolved. Loads can lie
// within files (V8's builtins, .NET's precompiled code), so the file that was there does not count.
bool CodeIndex::is_displaced(const Span& load, ProcessId process, u64 address, u64 time,
                             Resolution& resolution) const {
  const MappingCover& now = resolution.memory;
  if (!now.newest_file) return false;
  if (now.mapping->kind == Mapping::Kind::kJitImage) return true;
  if (load.time == 0) return is_file(now.mapping) && now.ever_anonymous;

  const bool is_early = time < load.time;
  const Mapping* file = is_early ? now.mapping : now.newest_file;
  if (!is_file(file) || (!is_early && file->time <= load.time)) return false;
  const MappingCover then = processes_->mapping_at(process, address, load.time);
  resolution.addresses.intersect(then.addresses);
  return !then.mapping || !file->repeats(*then.mapping);
}

Resolution CodeIndex::resolve(ProcessId process, u64 address, u64 time,
                              const MappingCover& memory) const {
  Resolution resolution;
  resolution.memory = memory;
  resolution.addresses = resolution.memory.addresses;
  resolution.times = resolution.memory.times;
  const auto accept = [&](Found found, Verdict verdict) {
    if (!found.span || is_displaced(*found.span, process, address, time, resolution)) return false;
    resolution.verdict = verdict;
    resolution.set = found.set;
    resolution.span = found.span;
    return true;
  };

  const auto [current, next] = search(&Own::dump, process, address, time, resolution);
  if (accept(current, Verdict::kFromDump)) return resolution;
  if (next.span) {
    const u64 grace_begins = next.span->time - std::min(grace_, next.span->time);
    resolution.times.keep_side(grace_begins, time);
    if (time >= grace_begins && accept(next, Verdict::kFromDump)) return resolution;
  }
  // A perf map has no times, so it must not bring back code that a file is known to have replaced.
  const bool is_replaced = current.span && is_file(resolution.memory.mapping);
  if (!is_replaced &&
      accept(search(&Own::map, process, address, time, resolution).current, Verdict::kFromMap)) {
    return resolution;
  }
  resolution.verdict = verdict_without_load(resolution.memory.mapping, next.span != nullptr);
  return resolution;
}

}  // namespace jitinject::model
