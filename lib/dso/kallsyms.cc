#include "dso/kallsyms.h"

#include "base/text.h"

namespace jitinject::dso {
namespace {

// As far as perf takes a symbol that none of its own module follows.
void end_with_page(elf::Symbol& symbol) {
  symbol.section_end = align_down(saturating_add(symbol.address, (2 * kPageSize) - 1), kPageSize);
}

// Data symbols have no name here: they only end the function before them.
SymbolTable table_of(std::vector<elf::Symbol> symbols) {
  // perf shows the last of several names for one address.
  std::ranges::reverse(symbols);
  std::ranges::stable_sort(symbols, {}, [](const elf::Symbol& symbol) {
    return std::pair(symbol.address, symbol.name.empty());
  });
  const auto aliases = std::ranges::unique(symbols, {}, &elf::Symbol::address);
  symbols.erase(aliases.begin(), aliases.end());
  return SymbolTable(std::move(symbols));
}

}  // namespace

Kallsyms::Kallsyms(std::string text) : text_(std::move(text)) {
  // No sizes are given, and far behind a symbol there may be code that the file does not list.
  constexpr u64 kLargestFunction = 64 * kKiB;
  std::vector<elf::Symbol> core;
  std::vector<elf::Symbol> modules;
  std::map<std::string_view, size_t> last_of_module;
  for (const std::string_view line : split(text_, "\r\n")) {
    const std::vector<std::string_view> words = split(line, " \t");
    if (words.size() < 3) continue;
    const u64 address = parse_hex(words[0]).value_or(0);
    const std::string type = lower_case(words[1]);
    const std::string_view name = words[2];
    if (address == 0 || type.size() != 1 || name.starts_with('$')) continue;
    if (name == "_text" || name == "_stext") anchors_.emplace(name, address);
    const bool is_code = (type == "t" || type == "w") && name != "_etext";
    is_empty_ &= !is_code;
    (words.size() > 3 ? modules : core)
        .push_back({.name = is_code ? name : "",
                    .address = address,
                    .section_end = saturating_add(address, kLargestFunction)});
    if (words.size() == 3) continue;
    // Each BPF program is by itself, and others that the file does not list lie between them.
    if (words[3] == "[bpf]") end_with_page(modules.back());
    size_t& last = last_of_module.try_emplace(words[3], modules.size() - 1).first->second;
    if (address > modules[last].address) last = modules.size() - 1;
  }
  for (const auto& [module, last] : last_of_module) end_with_page(modules[last]);
  core_ = table_of(std::move(core));
  modules_ = table_of(std::move(modules));
}

std::optional<u64> Kallsyms::address_of_anchor(std::string_view name) const {
  const auto found = anchors_.find(name);
  return found == anchors_.end() ? std::nullopt : std::optional(found->second);
}

std::string_view Kallsyms::name_at(u64 address, u64 shift) const {
  const std::string_view name = core_.name_at(address - shift);
  // Modules do not move with the kernel, so another boot's addresses say nothing of them.
  return name.empty() && shift == 0 ? modules_.name_at(address) : name;
}

}  // namespace jitinject::dso
