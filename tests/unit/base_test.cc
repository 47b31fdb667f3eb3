#include <numeric>

#include "base/append.h"
#include "base/cursor.h"
#include "base/parallel.h"
#include "base/parallel_sort.h"
#include "base/radix_sort.h"
#include "base/search.h"
#include "base/text.h"
#include "catch.h"
#include "io/mapped_bytes.h"
#include "io/spool.h"

namespace jitinject {

TEST_CASE("a cursor fails for good at the end of its bytes") {
  const Buffer bytes{1, 0, 0, 0, 'a', 'b'};
  Cursor cursor(bytes);
  REQUIRE(cursor.read<u32>() == 1);
  REQUIRE(cursor.read_c_string().empty());
  REQUIRE((!cursor.ok() && cursor.read<u8>() == 0));

  Cursor overflowing(bytes);
  overflowing.take_array(u64{1} << 61, 8);
  REQUIRE(!overflowing.ok());
}

TEST_CASE("LEB128 has the values of the DWARF standard's examples, and round-trips") {
  Buffer bytes;
  append_uleb(bytes, 12857);
  append_sleb(bytes, -129);
  REQUIRE(bytes == Buffer{57 + 0x80, 100, 0x7f + 0x80, 0x7e});
  for (const i64 value : {i64{0}, i64{63}, i64{64}, i64{-64}, i64{-65}, INT64_MIN, INT64_MAX}) {
    bytes.clear();
    append_sleb(bytes, value);
    REQUIRE(Cursor(bytes).read_sleb() == value);
  }
}

TEST_CASE("text from users stays text") {
  REQUIRE(printable("größe \"a\\b\"\n\x1b") == "größe \"a\\b\"\\n\\x1b");
  for (int byte = 0; byte < 256; ++byte) {  // Plain ASCII takes a short cut.
    const std::string text(1, static_cast<char>(byte));
    REQUIRE(printable(text) + "\\n" == printable(text + '\n'));
  }
  REQUIRE(shell_word("it's; $x") == R"('it'\''s; $x')");
  REQUIRE(counted(1234567, "sample") == "1,234,567 samples");
}

TEST_CASE("a parallel sort gives what a stable sort does, however its merges are split") {
  using Item = std::pair<u64, size_t>;
  const auto by_key = [](const Item& a, const Item& b) { return a.first < b.first; };
  Dice dice(1);
  constexpr size_t kCount = (7 * kBlockSize) + 17;
  const std::vector<std::function<u64(size_t)>> keys{
      [&](size_t) { return dice.below(3); }, [&](size_t) { return dice.below(kCount); },
      [](size_t i) { return kCount - i; }, [](size_t i) { return i % (4 * kBlockSize); }};
  for (const auto& key : keys) {
    std::vector<Item> items(kCount);
    for (size_t i = 0; i < kCount; ++i) items[i] = {key(i), i};
    std::vector<Item> expected = items;
    std::ranges::stable_sort(expected, by_key);
    for (const unsigned threads : {2, 7}) {
      std::vector<Item> sorted = items;
      with_threads(threads, [&] { parallel_sort(std::span(sorted), by_key); });
      REQUIRE(sorted == expected);
    }
  }
}

TEST_CASE("a radix sort gives what a stable sort does, whichever bits the keys differ in") {
  using Item = std::pair<u64, size_t>;
  Dice dice(2);
  for (const u64 mask : {u64{0}, u64{3}, u64{0xfff8}, u64{0xff'0000'1f00}, u64{3} << 62, ~u64{0}}) {
    for (const size_t count : {0, 100, 5000}) {
      std::vector<Item> items(count);
      for (size_t i = 0; i < count; ++i)
        items[i] = {hash_bits(dice.below(UINT32_MAX), 64) & mask, i};
      std::vector<Item> expected = items;
      std::ranges::stable_sort(expected, {}, &Item::first);
      radix_sort(std::span(items), &Item::first);
      REQUIRE(items == expected);
    }
  }
}

TEST_CASE("parallel sorting, selecting and piping keep their order") {
  with_threads(4, [] {
    Dice dice(1);
    std::vector<u64> values((5 * kBlockSize) + 17);
    for (u64& value : values) value = dice.below(1000);
    std::vector<u64> sorted = values;
    std::ranges::sort(sorted);
    parallel_sort(std::span(values), std::less{});
    REQUIRE(values == sorted);

    const auto odd = parallel_select(
        values.size(), [&](size_t i) { return values[i] % 2; },
        [&](size_t i) { return values[i]; });
    std::erase_if(sorted, [](u64 value) { return value % 2 == 0; });
    REQUIRE(std::ranges::equal(odd, sorted));

    std::vector<u64> slots(pipeline_slots());
    std::vector<u64> finished;
    pipeline(
        500, [&](size_t item, size_t slot) { slots[slot] = values[item * 50]; },
        [&](size_t, size_t slot) { finished.push_back(slots[slot]); });
    REQUIRE((finished.size() == 500 && std::ranges::is_sorted(finished)));
  });
}

TEST_CASE("count_up_to() agrees with std::upper_bound") {
  Dice dice(1);
  std::vector<u64> keys;
  while (keys.size() < 40) {
    for (u64 key = 0; key <= 20; ++key) {
      const size_t expected = std::ranges::upper_bound(keys, key) - keys.begin();
      REQUIRE(count_up_to(std::span(keys), key) == expected);
    }
    keys.push_back(dice.below(20));
    std::ranges::sort(keys);
  }
}

TEST_CASE("a mapped file that shrinks reads as zeros") {
  io::Spool spool("test");
  spool.append(Buffer(kMiB, 1));
  const io::File file = std::move(spool).finish();
  const io::MappedBytes mapped(file, {0, kMiB});
  const u64 lost_before = io::MappedBytes::pages_lost();
  file.resize(100);
  REQUIRE(std::accumulate(mapped.bytes().begin(), mapped.bytes().end(), 0) == 100);
  REQUIRE(io::MappedBytes::pages_lost() > lost_before);
}

}  // namespace jitinject
