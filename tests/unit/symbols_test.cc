#include <string>
#include <vector>

#include "base/parallel.h"
#include "catch.h"
#include "dso/demangle.h"
#include "dso/kallsyms.h"
#include "dso/neighbourhood.h"
#include "dso/symbol_table.h"

namespace jitinject::dso {
namespace {

// With aliases, labels, gaps, and functions within functions.
std::vector<elf::Symbol> random_symbols(Dice& dice, u64 start, u64 extent,
                                        const std::vector<std::string>& names) {
  std::vector<elf::Symbol> symbols;
  for (const std::string& name : names) {
    const bool is_alias = !symbols.empty() && dice.below(4) == 0;
    const u64 address =
        is_alias ? symbols[dice.below(symbols.size())].address : start + dice.below(extent);
    const u64 size = dice.below(3) == 0 ? 0 : dice.below(extent / (dice.below(30) ? 200 : 5));
    symbols.push_back({name, address, size, STT_FUNC, static_cast<u8>(dice.below(3)),
                       address + dice.below(extent)});
  }
  return symbols;
}

TEST_CASE("the symbols near some addresses name them as all symbols would") {
  size_t offered = 0;
  size_t kept = 0;
  for (u64 seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    std::vector<std::string> names(dice.below(300));
    for (size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
    const u64 extent = u64{4096} << dice.below(dice.below(20) ? 8 : 40);
    const u64 start = dice.below(extent);
    const std::vector<elf::Symbol> symbols = random_symbols(dice, start, extent, names);
    std::vector<u64> addresses(dice.below(12));
    for (u64& address : addresses) address = dice.below(start + extent + 1000);

    Neighbourhood wanted(addresses, dice.below(2) ? start : dice.below(2 * extent));
    for (const elf::Symbol& symbol : symbols) wanted.note(symbol, dice.below(4) != 0);
    wanted.settle();
    std::vector<elf::Symbol> near = symbols;
    std::erase_if(near, [&](const elf::Symbol& symbol) { return !wanted.contains(symbol); });
    offered += symbols.size();
    kept += near.size();

    const SymbolTable all(symbols);
    const SymbolTable some(near);
    for (const u64 address : addresses) {
      CAPTURE(seed, address);
      REQUIRE(some.name_at(address) == all.name_at(address));
    }
  }
  CHECK(kept < offered / 2);
}

TEST_CASE("kallsyms may have any blanks, line ends and order") {
  const Kallsyms symbols(
      "2000 t later\r\n\n  1000\tT  first extra words\n3000 T\n0x1800 W weak\n1800 d data\n"
      "2800 tt odd\n2900 d data\n4000 t cut");
  CHECK(symbols.name_at(0x1010, 0) == "first");
  CHECK(symbols.name_at(0x1810, 0) == "weak");
  CHECK(symbols.name_at(0x2810, 0) == "later");
  CHECK(symbols.name_at(0x3010, 0).empty());
  CHECK(symbols.name_at(0x4010, 0) == "cut");
}

TEST_CASE("a demangler takes names that repeat, and any thread may ask it") {
  const std::string underscores = "_ZN1a19b_c_d_e_f_g_h_i_j_kEv";
  const std::string references = "_ZN1a1fIS_S_S_S_S_S_S_S_S_EEvv";
  const std::string copy(references.begin(), references.end());
  const std::vector<std::string_view> names{underscores, references, "plain", references, copy};
  const std::vector<std::string> expected{
      "a::b_c_d_e_f_g_h_i_j_k", "a::f<a, a, a, a, a, a, a, a, a>", "plain",
      "a::f<a, a, a, a, a, a, a, a, a>", "a::f<a, a, a, a, a, a, a, a, a>"};
  const Demangler demangle(names);
  std::vector<std::string> texts(1000);
  with_threads(4, [&] {
    parallel_for(texts.size(), [&](size_t i) { texts[i] = demangle(names[i % names.size()]); });
  });
  for (size_t i = 0; i < texts.size(); ++i) REQUIRE(texts[i] == expected[i % names.size()]);
}

}  // namespace
}  // namespace jitinject::dso
