#include "debuginfo/v8_index.h"

#include <algorithm>

#include "base/radix_sort.h"
#include "base/text.h"

namespace jitinject::debuginfo {
namespace {

using runtimes::v8::ScriptSymbol;

auto identity_of(const ScriptFunction& function) {
  return std::pair(function.start, std::string_view(function.name));
}

// Each compilation has added its function. Of those, one with positions is kept.
void merge_compilations(std::vector<ScriptFunction>& functions) {
  std::ranges::sort(functions, {}, [](const ScriptFunction& function) {
    return std::tuple(identity_of(function), !function.is_first_logged, ~function.positions.size());
  });
  functions.erase(std::ranges::unique(functions, {}, identity_of).begin(), functions.end());
}

}  // namespace

std::string script_of(const ScriptSymbol& symbol) {
  return path_in_file_url(symbol.script).value_or(std::string(symbol.script));
}

V8Index::V8Index(const jit::FunctionStore& store, Range ids) {
  const std::unique_ptr<model::FunctionReader> reader = store.reader();
  std::vector<SourceLine> rows;
  for (model::FunctionId id = ids.begin; id < ids.end; ++id) {
    if (!store.may_have_line_in_name(id) || reader->origin_of(id) != id) continue;
    const std::optional<ScriptSymbol> symbol =
        runtimes::v8::parse_script_symbol(reader->read(id).name);
    if (!symbol) continue;
    const auto [script, is_new] = script_numbers_.try_emplace(script_of(*symbol), scripts_.size());
    if (is_new) scripts_.push_back({script->first});
    ScriptFunction& function = scripts_[script->second].functions.emplace_back(
        ScriptFunction{std::string(symbol->name), {symbol->line, symbol->column}});
    // A script's top level is logged first. From a code cache, it has no column of 1.
    function.is_first_logged = is_new && symbol->rank == Tier::kInterpreted &&
                               symbol->name.empty() && symbol->line == 1 && symbol->column > 1;
    has_interpreted_functions_ |= symbol->rank == Tier::kInterpreted;
    if (symbol->rank != Tier::kBaseline) continue;
    reader->read_lines(id, rows);
    function.positions.reserve(rows.size());
    for (const SourceLine& row : rows) function.positions.push_back({row.line, row.column});
    std::ranges::sort(function.positions);
    function.positions.erase(std::ranges::unique(function.positions).begin(),
                             function.positions.end());
  }

  for (Script& script : scripts_) merge_compilations(script.functions);
}

std::vector<V8Index::Owner> V8Index::list_owners() const {
  std::vector<Owner> owners;
  for (u32 script = 0; script < scripts_.size(); ++script) {
    const std::vector<ScriptFunction>& functions = scripts_[script].functions;
    for (u32 number = 0; number < functions.size(); ++number) {
      const ScriptFunction& function = functions[number];
      if (function.is_top_level()) continue;  // It is never inlined.
      owners.push_back({function.start, {script, number}});
      for (const Position position : function.positions)
        owners.push_back({position, {script, number}});
    }
  }
  radix_sort(std::span(owners), [](const Owner& owner) { return owner.position.key(); });
  return owners;
}

std::optional<u32> V8Index::find_script(std::string_view path) const {
  const auto found = script_numbers_.find(path);
  return found == script_numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<FunctionKey> V8Index::find(const ScriptSymbol& symbol) const {
  const std::optional<u32> script = find_script(script_of(symbol));
  if (!script) return std::nullopt;
  const std::vector<ScriptFunction>& functions = scripts_[*script].functions;
  const std::pair wanted(Position{symbol.line, symbol.column}, symbol.name);
  const auto found = std::ranges::lower_bound(functions, wanted, {}, identity_of);
  if (found == functions.end() || identity_of(*found) != wanted) return std::nullopt;
  return FunctionKey{*script, static_cast<u32>(found - functions.begin())};
}

std::span<const V8Index::Owner> V8Index::owners_of(Position position) const {
  const std::span<const Owner> owners = owners_.get([this] { return list_owners(); });
  const auto key_of = [](const Owner& owner) { return owner.position.key(); };
  const size_t end = count_up_to(owners, position.key(), key_of);
  size_t first = end;
  while (first > 0 && owners[first - 1].position == position) --first;
  return owners.subspan(first, end - first);
}

}  // namespace jitinject::debuginfo
