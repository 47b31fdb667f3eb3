#include "model/code_index.h"

namespace jitinject::model {
namespace {

bool is_file(const Mapping* mapping) {
  return mapping && mapping->kind != Mapping::Kind::kAnonymous;
}

AddressClass verdict_without_load(const Mapping* mapping, bool is_loaded_later) {
  if (!mapping) return is_loaded_later ? AddressClass::kLoadedLater : AddressClass::kUnmapped;
  if (mapping->kind == Mapping::Kind::kJitImage) return AddressClass::kInjected;
  if (is_file(mapping))
    return mapping->executable ? AddressClass::kNative : AddressClass::kUnmapped;
  if (is_loaded_later) return AddressClass::kLoadedLater;
  return mapping->executable ? AddressClass::kUndescribed : AddressClass::kUnmapped;
}

}  // namespace

u32 CodeSet::pid_of(const Span& span) const {
  return std::ranges::upper_bound(writers.begin() + 1, writers.end(), span.time, {},
                                  &Writer::from_time)[-1]
      .pid;
}

CodeIndex::CodeIndex(const Processes& processes, u64 grace)
    : processes_(&processes), grace_(grace), own_numbers_(processes.all().size()) {}

void CodeIndex::add(std::span<const ProcessId> owners, Origin origin, CodeSet set) {
  if (set.index.empty()) return;
  set.first_load = std::exchange(load_count_, load_count_ + set.index.spans().size());
  set.is_shared = owners.size() > 1;
  set.ends_with_mapping = origin == Origin::kCwasm;
  const CodeSet* added = &sets_.emplace_back(std::move(set));
  for (const ProcessId owner : owners) {
    if (own_numbers_[owner] == 0) {
      own_numbers_[owner] = owns_.size();
      owns_.emplace_back();
    }
    auto& [sets, map_count] = owns_[own_numbers_[owner]];
    const size_t position = origin == Origin::kPerfMap ? map_count++ : sets.size();
    sets.insert(sets.begin() + static_cast<ptrdiff_t>(position), added);
  }
}

void CodeIndex::freeze() {
  const auto holdings_from = [&](Origin origin, ForkTree::When when) {
    return processes_->forks().index(when, [&](ProcessId id, std::vector<Span>& spans) {
      for (const CodeSet* set : own(id).from(origin)) {
        if (set->is_shared) {
          spans.push_back({set->index.extent()});  // One span, or every owner would copy them all.
        } else {
          std::ranges::copy(set->index.spans(), std::back_inserter(spans));
        }
      }
    });
  };
  dumps_at_forks_ = holdings_from(Origin::kJitdump, ForkTree::When::kAtFork);
  dumps_ever_ = holdings_from(Origin::kJitdump, ForkTree::When::kEver);
  maps_ = holdings_from(Origin::kPerfMap, ForkTree::When::kEver);
}

const ForkTree::Holdings& CodeIndex::holdings(Origin origin, bool is_shared_memory) const {
  if (origin == Origin::kPerfMap) return maps_;
  return is_shared_memory ? dumps_ever_ : dumps_at_forks_;
}

// A child sees its parent's loads up to the fork, and later ones too where they share the memory.
CodeIndex::Candidates CodeIndex::search(Origin origin, ProcessId process, u64 address, u64 time,
                                        Resolution& resolution) const {
  const Processes& processes = *processes_;
  const bool is_shared = resolution.memory.mapping && resolution.memory.mapping->shared;
  const ForkTree::Holdings& held = holdings(origin, is_shared);
  Candidates best;
  for (std::optional at = ForkTree::Ancestor{process}; at;
       at = processes.forks().next_holder(at->id, held, address, resolution.addresses)) {
    const bool is_live = at->id == process || is_shared;
    for (const CodeSet* set : own(at->id).from(origin)) {
      const Cover cover = set->index.find(address, is_live ? time : at->fork_time);
      resolution.addresses.intersect(cover.addresses);
      if (is_live) resolution.times.intersect(cover.times);
      // A dump can hold the loads of earlier and later processes too.
      if (cover.current && processes[at->id].can_have_loaded_at(cover.current->time))
        best.offer_current({set, cover.current});
      if (is_live && cover.next && cover.next->time < processes[process].lifetime.end)
        best.offer_next({set, cover.next});
    }
    if (best.current.span && (!is_shared || origin == Origin::kPerfMap)) break;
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
  // The JVM's interpreted methods are loads within a file of data, its CDS archive.
  if (load.time == 0) return is_file(now.mapping) && now.mapping->executable && now.ever_anonymous;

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
  const auto accept = [&](Found found, AddressClass address_class) {
    if (!found.span || is_displaced(*found.span, process, address, time, resolution)) return false;
    if (found.set->ends_with_mapping &&
        (!memory.mapping || memory.mapping->time != found.span->time))
      return false;
    resolution.address_class = address_class;
    resolution.set = found.set;
    resolution.span = found.span;
    return true;
  };

  const auto [current, next] = search(Origin::kJitdump, process, address, time, resolution);
  if (accept(current, AddressClass::kFromJitdump)) return resolution;
  if (next.span) {
    const u64 grace_begins = next.span->time - std::min(grace_, next.span->time);
    resolution.times.keep_side(grace_begins, time);
    if (time >= grace_begins && accept(next, AddressClass::kFromJitdump)) return resolution;
  }
  // A perf map has no times, so it must not bring back code that a file is known to have replaced.
  const bool is_replaced = current.span && is_file(resolution.memory.mapping);
  if (!is_replaced && accept(search(Origin::kPerfMap, process, address, time, resolution).current,
                             AddressClass::kFromPerfMap)) {
    return resolution;
  }
  resolution.address_class =
      verdict_without_load(resolution.memory.of_code(), next.span != nullptr);
  return resolution;
}

}  // namespace jitinject::model
