#include "base/parallel.h"
#include "catch.h"
#include "model/code_index.h"

namespace jitinject::model {
namespace {

// Processes that fork, mostly in chains, and map files and load code as they go.
class Family {
 public:
  static constexpr u64 kSpace = 200;

  explicit Family(Dice& dice) {
    parents_.emplace_back();
    births_.push_back(0);
    for (u64 time = 1; time < 600; ++time) {
      const u32 count = parents_.size();
      const u32 who = count - 1 - dice.below(dice.below(8) == 0 ? count : std::min(count, 2U));
      if (dice.below(4) == 0) {
        parents_.emplace_back(who);
        births_.push_back(time);
      } else {
        const auto kind = static_cast<Kind>(dice.below(dice.below(3) == 0 ? 3 : 1));
        things_.push_back({who, kind, Range::sized(dice.below(kSpace), 1 + dice.below(6)), time});
      }
    }
  }

  enum Kind : u8 { kLoad, kFile, kAnonymous };
  struct Thing {
    ProcessId owner;
    Kind kind;
    Range range;
    u64 time;
  };

  u32 size() const { return parents_.size(); }
  u64 birth(ProcessId id) const { return births_[id]; }

  std::unique_ptr<Processes> processes(bool memory_is_shared) const {
    std::vector<Mapping> mappings;
    mappings.reserve(things_.size());
    for (const Thing& thing : things_) {
      mappings.push_back(
          {.range = thing.range,
           .time = thing.time,
           .kind = thing.kind == kFile ? Mapping::Kind::kFile : Mapping::Kind::kAnonymous,
           .shared = memory_is_shared});
    }
    auto processes = std::make_unique<Processes>(mappings);
    for (u32 id = 1; id < size(); ++id)
      processes->fork(id, parents_[id].value_or(0), birth(id), {});
    for (u32 id = 0; id < things_.size(); ++id) {
      if (things_[id].kind != kLoad) processes->map(things_[id].owner, id);
    }
    processes->freeze({});
    return processes;
  }

  void add_loads(CodeIndex& index) const {
    for (ProcessId id = 0; id < size(); ++id) {
      const auto is_its_load = [&](size_t i) {
        return things_[i].kind == kLoad && things_[i].owner == id;
      };
      const auto span_of = [&](size_t i) { return Span{things_[i].range, things_[i].time}; };
      index.add({&id, 1}, CodeIndex::Origin::kJitdump,
                {.index = SpanIndex(parallel_select(things_.size(), is_its_load, span_of))});
    }
    index.freeze();
  }

  // The time of the newest thing of these kinds, or 0. Times are unique.
  u64 newest(ProcessId id, u64 address, u64 time, std::initializer_list<Kind> kinds,
             bool ends_at_fork = true) const {
    u64 found = 0;
    for (std::optional at = id; at; at = parents_[*at]) {
      for (const Thing& thing : things_) {
        if (thing.owner == *at && thing.range.contains(address) && thing.time <= time &&
            std::ranges::count(kinds, thing.kind)) {
          found = std::max(found, thing.time);
        }
      }
      if (ends_at_fork) time = birth(*at);
    }
    return found;
  }

 private:
  std::vector<std::optional<ProcessId>> parents_;
  std::vector<u64> births_;
  std::vector<Thing> things_;
};

template <class Timed>
u64 time_of(const Timed* timed) {
  return timed ? timed->time : 0;
}

}  // namespace

TEST_CASE("what is inherited through long chains of forks agrees with brute force") {
  for (u64 seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    const Family family(dice);
    const std::unique_ptr<Processes> processes = family.processes(seed % 2);
    CodeIndex index(*processes, 0);
    family.add_loads(index);
    for (int query = 0; query < 100; ++query) {
      const auto id = static_cast<ProcessId>(dice.below(family.size()));
      const u64 time = family.birth(id) + dice.below(50);
      const u64 asked = dice.below(Family::kSpace);
      const MappingCover memory = processes->mapping_at(id, asked, time);
      // The caches rest on the answer holding for all of its addresses.
      u64 address = memory.addresses.begin + dice.below(std::min<u64>(memory.addresses.size(), 9));
      CAPTURE(seed, id, time, asked, address);
      REQUIRE(time_of(memory.newest_file) == family.newest(id, address, time, {Family::kFile}));
      REQUIRE(time_of(memory.mapping) ==
              family.newest(id, address, time, {Family::kFile, Family::kAnonymous}));

      // Without a newest file, no load is displaced.
      const MappingCover anonymous{memory.mapping, nullptr, false, memory.addresses};
      const Resolution found = index.resolve(id, asked, time, anonymous);
      address = found.addresses.begin + dice.below(std::min<u64>(found.addresses.size(), 9));
      const bool is_shared = memory.mapping && memory.mapping->shared;
      REQUIRE(time_of(found.span) == family.newest(id, address, time, {Family::kLoad}, !is_shared));
    }
  }
}

}  // namespace jitinject::model
