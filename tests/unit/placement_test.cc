#include "image/placement.h"

#include <deque>
#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "catch.h"

namespace jitinject::image {
namespace {

constexpr Target kX86{EM_X86_64, 8};

// Functions that have only names, in sets.
class NamedCode final : public model::Functions {
 public:
  struct Load {
    Range addresses;
    std::string name;
  };

  const model::CodeSet& add_set(const std::vector<Load>& loads, Target target = kX86) {
    BigArray<model::Span> spans(loads.size());
    const auto first = static_cast<u32>(names_.size());
    for (u32 i = 0; i < loads.size(); ++i) {
      spans[i] = {loads[i].addresses, i + 1, first + i};
      names_.push_back(loads[i].name);
    }
    sets.push_back(&owned_.emplace_back(
        model::CodeSet{{}, target, model::SpanIndex(std::move(spans)), first}));
    return owned_.back();
  }

  Placement place(const LoadMarks& marks) const {
    std::unique_ptr<Placement> placement;
    with_threads(2, [&] {
      placement = std::make_unique<Placement>(Placement::of_marked(sets, *this, marks));
    });
    return std::move(*placement);
  }
  Placement place_all() const { return place(all_marked(names_.size())); }

  std::unique_ptr<model::FunctionReader> reader() const override {
    return std::make_unique<Reader>(names_);
  }
  u64 unwind_bytes() const override { return 0; }
  bool has_moves() const override { return false; }

  std::vector<const model::CodeSet*> sets;

 private:
  class Reader final : public model::FunctionReader {
   public:
    explicit Reader(const std::vector<std::string>& names) : names_(names) {}
    void prefetch(model::FunctionId /*id*/) override {}
    model::Function read(model::FunctionId id) override { return {names_[id]}; }
    model::FunctionId origin_of(model::FunctionId id) override { return id; }
    void read_lines(model::FunctionId /*id*/, std::vector<SourceLine>& rows) override {
      rows.clear();
    }

   private:
    const std::vector<std::string>& names_;
  };

  std::deque<model::CodeSet> owned_;
  std::vector<std::string> names_;
};

std::vector<NamedCode::Load> random_loads(Dice& dice, size_t count) {
  std::vector<NamedCode::Load> loads;
  for (u64 address = 0x10000; loads.size() < count;) {
    const std::array<u64, 4> gaps{0, dice.below(100), dice.below(64 * kKiB), -dice.below(300)};
    const Range range = Range::sized(address + gaps[dice.below(gaps.size())], 1 + dice.below(300));
    loads.push_back({range, std::to_string(loads.size())});
    address = range.end;
  }
  return loads;
}

}  // namespace

TEST_CASE("placed functions keep their alignment, and touch only if they did in the process") {
  for (u64 seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    NamedCode code;
    size_t count = 0;
    for (u64 sets = 1 + dice.below(3); sets > 0; --sets) {
      // The first has more loads than one block of the parallel layout.
      const size_t size = seed == 0 ? (2 * kBlockSize) + 5 : 1 + dice.below(100);
      count += code.add_set(random_loads(dice, size)).index.spans().size();
    }
    LoadMarks marks(count);
    for (u8& mark : marks) mark = dice.below(4) != 0;
    const Placement placement = code.place(marks);

    std::map<u64, std::pair<const model::CodeSet*, Range>> by_offset;
    bool is_right = true;
    for (const model::CodeSet* set : code.sets) {
      for (const model::Span& span : set->index.spans()) {
        const u64 offset = placement.offset_of(set->id_of(span));
        is_right &= (offset != 0) == (marks[set->id_of(span)] != 0);
        if (offset == 0) continue;
        is_right &= offset % 64 == span.range.begin % 64 && offset >= kPageSize &&
                    offset + span.range.size() < placement.window_size();
        is_right &= by_offset.try_emplace(offset, set, span.range).second;
      }
    }
    for (auto first = by_offset.begin(), next = first;
         first != by_offset.end() && ++next != by_offset.end(); ++first) {
      const u64 end = first->first + first->second.second.size();
      const bool touched = first->second.first == next->second.first &&
                           first->second.second.end == next->second.second.begin;
      is_right &= end < next->first || (end == next->first && touched);
    }
    CAPTURE(seed);
    REQUIRE(is_right);
  }
}

TEST_CASE("neighbours keep their distance up to 32 KiB") {
  NamedCode code;
  const u64 far = 0x1010 + (32 * kKiB);
  code.add_set({{{0x1000, 0x1010}, "a"},
                {Range::sized(far, 16), "b"},
                {Range::sized(far + 17 + (32 * kKiB), 16), "c"}});
  const Placement placement = code.place_all();
  REQUIRE(placement.offset_of(1) - placement.offset_of(0) == far - 0x1000);
  REQUIRE(placement.offset_of(2) - placement.offset_of(1) == 17);
}

TEST_CASE("an identical reload shares the first one's place, and another function does not") {
  NamedCode code;
  const Range addresses{0x1000, 0x1040};
  code.add_set({{addresses, "a"}, {addresses, "b"}, {addresses, "a"}});
  const Placement placement = code.place_all();
  REQUIRE(placement.offset_of(2) == placement.offset_of(0));
  REQUIRE(placement.offset_of(1) != placement.offset_of(0));

  LoadMarks seen(3);
  seen[2] = 1;
  placement.mark_originals(seen);
  REQUIRE(Buffer(seen.begin(), seen.end()) == Buffer{1, 0, 1});
}

TEST_CASE("each machine has an image of its own in the window") {
  NamedCode code;
  code.add_set({{{0x1000, 0x1040}, "a"}});
  code.add_set({{{0x1000, 0x1040}, "b"}}, {EM_386, 4});
  const Placement placement = code.place_all();
  REQUIRE(placement.images().size() == 2);
  REQUIRE(placement.images()[0].in_window.end <= placement.images()[1].in_window.begin);
  REQUIRE(placement.images()[placement.image_of(0)].target == kX86);
  REQUIRE(placement.images()[placement.image_of(1)].target == Target{EM_386, 4});
}

TEST_CASE("gaps close when the image would be large, and code past the limit is refused") {
  NamedCode sparse;
  std::vector<NamedCode::Load> loads(10'000);
  for (u64 i = 0; i < loads.size(); ++i) loads[i].addresses = Range::sized(i * 32 * kKiB, 16);
  sparse.add_set(loads);
  REQUIRE(sparse.place_all().window_size() < kMiB);

  NamedCode huge;
  huge.add_set({{{0, kGiB}, "a"}, {{2 * kGiB, 3 * kGiB}, "b"}});
  REQUIRE_THROWS_AS(huge.place_all(), Error);
}

}  // namespace jitinject::image
