#include "profile/identity.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace jitinject::profile {
namespace {

using Text = std::string_view;
constexpr size_t kNowhere = Text::npos;
constexpr Text kDigits = "0123456789";
constexpr Text kAnonymous = "(anonymous)";

bool take_front(Text& text, Text front) {
  const bool is_there = text.starts_with(front);
  if (is_there) text.remove_prefix(front.size());
  return is_there;
}

bool take_any_front(Text& text, std::initializer_list<Text> fronts) {
  return std::ranges::any_of(fronts, [&](Text front) { return take_front(text, front); });
}

bool take_back(Text& text, Text back) {
  const bool is_there = text.ends_with(back);
  if (is_there) text.remove_suffix(back.size());
  return is_there;
}

// Takes the separator and a number off the end.
std::optional<u32> take_number(Text& text, char separator) {
  const size_t at = text.find_last_not_of(kDigits);
  if (at == kNowhere || text[at] != separator) return std::nullopt;
  const std::optional<u32> number = parse_number<u32>(text.substr(at + 1));
  if (number) text = text.substr(0, at);
  return number;
}

Symbol named(Text name, Text tier = {}, Text file = {}, u32 line = 0) {
  return {
      {CodeKind::kJit, std::string(name.empty() ? kAnonymous : name), {}, std::string(file), line},
      std::string(tier)};
}

// Names and paths can both have spaces, so look for what starts a path or a URL.
size_t space_before_script(Text text) {
  for (size_t end = text.size(); end > 0;) {
    const size_t space = text.rfind(' ', end - 1);
    if (space == kNowhere) break;
    const Text word = text.substr(space + 1, end - space - 1);
    const size_t scheme = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
    if (word.starts_with('/') || (scheme != kNowhere && scheme > 0 && word[scheme] == ':'))
      return space;
    end = space;
  }
  return text.rfind(' ');
}

Text take_v8_tier(Text& text) {
  constexpr std::array<std::pair<Text, Text>, 4> kMarkers{
      {{"~", "Ignition"}, {"^", "Sparkplug"}, {"+", "Maglev"}, {"*", "TurboFan"}}};
  Text rest = text;
  take_front(rest, "o");  // compiled to be entered in a running loop
  for (const auto& [marker, tier] : kMarkers) {
    if (!take_front(rest, marker)) continue;
    take_front(rest, "'");  // compiled for one closure
    text = rest;
    return tier;
  }
  return "Ignition";  // Bytecode that may never be optimised has no marker.
}

// JS:*name /a/w.js:15:16
std::optional<Symbol> from_v8(Text text) {
  if (!take_any_front(
          text, {"JS:", "Script:", "Eval:", "LazyCompile:", "Function:", "InterpretedFunction:"})) {
    return std::nullopt;
  }
  const std::optional<u32> last = take_number(text, ':');
  if (!last) return std::nullopt;
  const std::optional<u32> line = take_number(text, ':');  // Old releases give no column.
  const Text tier = take_v8_tier(text);
  const size_t space = space_before_script(text);
  if (space == kNowhere) return std::nullopt;

  const Text script = text.substr(space + 1);
  const std::optional<std::string> path = path_in_file_url(script);
  Symbol symbol =
      named(text.substr(0, space), tier, path ? printable(*path) : script, line.value_or(*last));
  symbol.identity.column = line ? *last : 0;
  return symbol;
}

// JS:name-12-liftoff
std::optional<Symbol> from_v8_wasm(Text text) {
  if (!take_any_front(text, {"JS:", "Function:"})) return std::nullopt;
  const bool is_baseline = take_back(text, "-liftoff");
  if (!is_baseline && !take_back(text, "-turbofan")) return std::nullopt;
  const std::optional<u32> index = take_number(text, '-');
  if (!index) return std::nullopt;
  Symbol symbol = named(text, is_baseline ? "Liftoff" : "TurboFan");
  symbol.identity.variant = std::to_string(*index);
  return symbol;
}

// JSC-FTL: name#AMTyGP, where the hash is of the function's source.
std::optional<Symbol> from_javascriptcore(Text text) {
  constexpr size_t kHashSize = 6;
  if (!take_front(text, "JSC-")) return std::nullopt;
  const Text tier = text.substr(0, text.find(": "));
  if (tier != "Baseline" && tier != "DFG" && tier != "FTL") return std::nullopt;
  const size_t mark = text.rfind('#');
  if (mark == kNowhere || text.size() != mark + 1 + kHashSize) return std::nullopt;
  Symbol symbol = named(text.substr(0, mark).substr(tier.size() + 2), tier);
  symbol.identity.variant = text.substr(mark + 1);
  symbol.line_file = Symbol::kInforms;
  return symbol;
}

// int32 [Assembly] Type::Method(int32)[OptimizedTier1]
std::optional<Symbol> from_dotnet(Text text) {
  Text tier;
  if (const size_t at = text.rfind(")["); at != kNowhere && text.ends_with(']')) {
    tier = text.substr(at + 2, text.size() - at - 3);
    text = text.substr(0, at + 1);
  }
  const size_t colons = text.find("::");
  if (colons == kNowhere || !text.ends_with(')')) return std::nullopt;
  const size_t parameters = text.find('(', colons);
  const size_t close = text.rfind("] ", colons);
  const size_t open = text.rfind(" [", close);
  if (parameters == kNowhere || close == kNowhere || open == kNowhere) return std::nullopt;

  Symbol symbol = named(text.substr(0, parameters).substr(close + 2), tier,
                        text.substr(0, close).substr(open + 2));
  symbol.identity.signature = text.substr(parameters);
  symbol.identity.variant = text.substr(0, open);  // Conversions differ only in their results.
  return symbol;
}

// Moves a run of `characters`, and the `mark` before it, from the name to the variant.
void set_aside(Identity& identity, Text mark, Text characters, size_t least) {
  const Text name = identity.name;
  std::string kept;
  for (size_t at = 0; at < name.size();) {
    const size_t start = at + mark.size();
    const size_t end = name.substr(at).starts_with(mark)
                           ? std::min(name.find_first_not_of(characters, start), name.size())
                           : at;
    if (end < start + least) {
      kept += name[at++];
      continue;
    }
    identity.variant += name.substr(at, end - at);
    at = end;
  }
  identity.name = std::move(kept);
}

// A map has "int a.B.method(int)", and an agent's symbol is demangled to that without the result.
std::optional<Symbol> from_jvm(Text text) {
  const size_t parameters = text.find('(');
  if (parameters == kNowhere || !text.ends_with(')')) return std::nullopt;
  const Text front = text.substr(0, parameters);
  const Text name = front.substr(front.find(' ') + 1);
  if (front.find(':') != kNowhere || name.find(' ') != kNowhere || name.find('.') == kNowhere)
    return std::nullopt;

  Symbol symbol = named(name);
  symbol.identity.signature = text.substr(parameters);
  symbol.line_file = Symbol::kInforms;  // It may be that of a method that was inlined.
  // A lambda's class is named by its address, and up to release 17 also by a count.
  for (const Text mark : {"/0x", ".0x"}) set_aside(symbol.identity, mark, "0123456789abcdef", 8);
  if (name.find("$$Lambda$") != kNowhere) set_aside(symbol.identity, "$", kDigits, 1);
  return symbol;
}

// py::Class.method:/a/w.py
std::optional<Symbol> from_cpython(Text text) {
  if (!take_front(text, "py::")) return std::nullopt;
  const size_t colon = text.find(':');
  if (colon == kNowhere) return std::nullopt;
  return named(text.substr(0, colon), {}, text.substr(colon + 1));
}

// [JIT] name@/a/w.rb:4
std::optional<Symbol> from_ruby(Text text) {
  if (!take_front(text, "[JIT] ")) return std::nullopt;
  const std::optional<u32> line = take_number(text, ':');
  size_t at = text.find('@');
  if (!line || at == kNowhere) return std::nullopt;
  if (text.substr(at).starts_with("@@")) ++at;  // Unary operators are named as -@ is.
  return named(text.substr(0, at), {}, text.substr(at + 1), *line);
}

// JIT$name, or TRACE-2$name$6 with the line at which the trace starts. Stubs have two dollars.
std::optional<Symbol> from_php(Text text) {
  const bool is_trace = take_front(text, "TRACE-");
  if (is_trace) text.remove_prefix(std::min(text.find_first_not_of("0123456789-"), text.size()));
  if (!take_front(text, is_trace ? "$" : "JIT$") || text.starts_with('$')) return std::nullopt;
  if (is_trace && !take_number(text, '$')) return std::nullopt;
  const Text tier = is_trace ? "trace" : "function";
  if (text.starts_with('/')) return named("{main}", tier, text);

  // {closure}:/a/w.php:7
  const size_t path = text.rfind("}:/");
  const std::optional<u32> line = path == kNowhere ? std::nullopt : take_number(text, ':');
  if (!line) return named(text, tier);
  return named(std::string(text.substr(0, text.find('{'))) + "{closure}", tier,
               text.substr(path + 2), *line);
}

// julia_name_18, and jfptr_name_19, which unboxes the arguments for it.
std::optional<Symbol> from_julia(Text text) {
  if (!take_any_front(text, {"julia_", "japi1_", "japi3_", "jfptr_"}) || !take_number(text, '_'))
    return std::nullopt;
  return named(text);
}

// module:name/1, with a dollar before it in a map.
std::optional<Symbol> from_erlang(Text text) {
  take_front(text, "$");
  take_back(text, "-CodeInfoPrologue");
  Text front = text;
  const size_t colon = text.find(':');
  if (colon == kNowhere || !take_number(front, '/')) return std::nullopt;
  if (!text.starts_with('\'') && (text.front() < 'a' || text.front() > 'z')) return std::nullopt;
  Symbol symbol = named(text);
  symbol.line_file = Symbol::kInforms;
  return symbol;
}

// *::_name, or *library_Class_method. Only optimised code has the star.
std::optional<Symbol> from_dart(Text text, bool has_dart_lines) {
  const bool is_optimised = take_front(text, "*");
  const bool is_top_level = take_front(text, "::");
  Symbol symbol = named(text, is_optimised ? "optimised" : "unoptimised");
  set_aside(symbol.identity, "@", kDigits, 7);  // A private name has a hash of its library's URL.
  if (!is_optimised && !is_top_level && !has_dart_lines && symbol.identity.variant.empty())
    return std::nullopt;
  symbol.line_file = Symbol::kUseless;
  return symbol;
}

// Those that start with a mark of their own come first.
constexpr std::array kRules{from_v8,  from_v8_wasm, from_javascriptcore, from_cpython, from_ruby,
                            from_php, from_julia,   from_dotnet,         from_jvm,     from_erlang};

std::optional<Symbol> by_rules(Text text, const Function& function) {
  for (const auto rule : kRules) {
    if (std::optional<Symbol> symbol = rule(text)) return symbol;
  }
  // Dart's lines are those of a listing that it writes for each compilation.
  return text.empty() ? std::nullopt : from_dart(text, function.origin.ends_with(".cmts"));
}

}  // namespace

Symbol parse_jit_symbol(const Function& function) {
  // After merge_tiers(), the runtime's symbol is the mangled name.
  for (const std::string* text : {&function.mangled_name, &function.name}) {
    if (std::optional<Symbol> symbol = by_rules(*text, function)) return *std::move(symbol);
  }
  const std::string& mangled = function.mangled_name;
  return named(!mangled.empty() && function.name.starts_with(mangled) ? mangled : function.name);
}

}  // namespace jitinject::profile
