#include "dso/kallsyms.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "dso/symbol_table.h"

namespace jitinject::dso {
namespace {

struct Line {
  std::string_view address;
  std::string_view type;
  std::string_view name;
  std::string_view module;
};

// Takes a line off the front of `text`. Words that it does not have are empty.
Line take_line(std::string_view& text) {
  const auto take_while = [&](const auto& belongs) {
    const std::string_view taken(text.begin(), std::ranges::find_if_not(text, belongs));
    text.remove_prefix(taken.size());
    return taken;
  };
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
  const auto take_word = [&] {
    take_while(is_blank);
    return take_while([&](char c) { return c > ' ' || (!is_blank(c) && !ends_line(c)); });
  };
  const Line line{take_word(), take_word(), take_word(), take_word()};
  take_while(std::not_fn(ends_line));
  take_while(ends_line);
  return line;
}

}  // namespace

// As far as perf takes a symbol that none of its own module follows.
void Kallsyms::Symbol::end_with_page() {
  const u64 end = align_down(saturating_add(address, (2 * kPageSize) - 1), kPageSize);
  most_size = end - std::min(end, address);
}

void Kallsyms::sort(std::vector<Symbol>& symbols) {
  // perf shows the last of several names for one address.
  keep_one_at_each_address(symbols, [](const Symbol& later, const Symbol& kept) {
    return later.name_size != 0 || kept.name_size == 0;
  });
}

std::string_view Kallsyms::name_in(const std::vector<Symbol>& symbols, u64 address) {
  const auto later = std::ranges::upper_bound(symbols, address, {}, &Symbol::address);
  if (later == symbols.begin() || address - later[-1].address >= later[-1].most_size) return {};
  return {later[-1].name, later[-1].name_size};
}

Kallsyms::Kallsyms(std::string text) : text_(std::move(text)) {
  // No sizes are given, and far behind a symbol there may be code that the file does not list.
  constexpr u32 kLargestFunction = 64 * kKiB;
  constexpr size_t kShortLine = 32;
  core_.reserve(text_.size() / kShortLine);
  std::map<std::string_view, size_t> last_of_module;
  for (std::string_view rest = text_; !rest.empty();) {
    const auto [digits, type, name, module] = take_line(rest);
    const u64 address = parse_hex(digits).value_or(0);
    if (address == 0 || type.size() != 1 || name.empty() || name.starts_with('$')) continue;
    if (name == "_text" || name == "_stext") anchors_.emplace(name, address);
    const bool is_code =
        (type == "t" || type == "T" || type == "w" || type == "W") && name != "_etext";
    is_empty_ &= !is_code;
    (module.empty() ? core_ : modules_)
        .push_back({address, std::to_address(name.begin()),
                    static_cast<u32>(is_code ? name.size() : 0), kLargestFunction});
    if (module.empty()) continue;
    // Each BPF program is by itself, and others that the file does not list lie between them.
    if (module == "[bpf]") modules_.back().end_with_page();
    size_t& last = last_of_module.try_emplace(module, modules_.size() - 1).first->second;
    if (address > modules_[last].address) last = modules_.size() - 1;
  }
  for (const auto& [module, last] : last_of_module) modules_[last].end_with_page();
  sort(core_);
  sort(modules_);
}

std::optional<u64> Kallsyms::address_of_anchor(std::string_view name) const {
  const auto found = anchors_.find(name);
  return found == anchors_.end() ? std::nullopt : std::optional(found->second);
}

std::string_view Kallsyms::name_at(u64 address, u64 shift) const {
  const std::string_view name = name_in(core_, address - shift);
  // Modules do not move with the kernel, so another boot's addresses say nothing of them.
  return name.empty() && shift == 0 ? name_in(modules_, address) : name;
}

}  // namespace jitinject::dso
