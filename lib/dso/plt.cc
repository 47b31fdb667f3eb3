#include "dso/plt.h"

#include <unordered_map>

namespace jitinject::dso {
namespace {

// The order of stubs need not be that of the relocations, so each is read to see where it jumps.
using Stub = Plt::Stub;

void add_x86_stubs(Bytes code, u64 address, std::vector<Stub>& stubs) {
  constexpr std::string_view kJump = "\xff\x25";  // jmp *offset(%rip)
  constexpr size_t kJumpSize = 6;
  // A stub that is never bound lazily, as in .plt.got or a static program, may be just the jump and
  // two bytes of nop.
  const std::string_view text = as_text(code);
  const size_t size =
      text.starts_with(kJump) && text.find("\x66\x90", kJumpSize) == kJumpSize ? 8 : 16;
  for (size_t at = 0; at + size <= code.size(); at += size) {
    const size_t jump = as_text(code.subspan(at, size)).find(kJump);
    if (jump > size - kJumpSize) continue;
    stubs.push_back({Range::sized(address + at, size),
                     address + at + jump + kJumpSize + load<i32>(&code[at + jump + kJump.size()])});
  }
}

void add_arm_stubs(Bytes code, u64 address, std::vector<Stub>& stubs) {
  for (size_t at = 0; at + 16 <= code.size(); at += 4) {
    const u32 page = load<u32>(&code[at]);       // adrp x16, page
    const u32 fetch = load<u32>(&code[at + 4]);  // ldr x17, [x16, offset]
    if ((page & 0x9f00001f) != 0x90000010 || (fetch & 0xffc003ff) != 0xf9400211) continue;
    const u64 pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);
    const i64 distance = static_cast<i64>(pages << 43) >> 31;
    stubs.push_back(
        {Range::sized(address + at, 16),
         align_down(address + at, kPageSize) + distance + ((fetch >> 10 & 0xfff) * sizeof(u64))});
  }
}

}  // namespace

Plt::Plt(const elf::Reader& binary) {
  const u16 machine = binary.target().machine;
  for (const std::string_view name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
    const Bytes code = binary.section(name);
    const u64 address = binary.section_addresses(name).begin;
    if (machine == EM_X86_64) add_x86_stubs(code, address, stubs_);
    if (machine == EM_AARCH64) add_arm_stubs(code, address, stubs_);
  }
  if (!stubs_.empty()) imports_ = binary.imports();
}

std::vector<u64> Plt::resolvers() const {
  std::vector<u64> addresses;
  for (const elf::Import& import : imports_) {
    if (import.name.empty()) addresses.push_back(import.resolver);
  }
  return addresses;
}

SymbolTable Plt::named(const SymbolTable& own) const {
  std::unordered_map<u64, std::string_view> names;
  for (const elf::Import& import : imports_)
    names[import.slot] = import.name.empty() ? own.name_at(import.resolver) : import.name;
  std::vector<elf::Symbol> symbols;
  symbols.reserve(stubs_.size());
  for (const auto& [addresses, slot] : stubs_)
    symbols.push_back({names[slot], addresses.begin, addresses.size()});
  return SymbolTable(std::move(symbols));
}

}  // namespace jitinject::dso
