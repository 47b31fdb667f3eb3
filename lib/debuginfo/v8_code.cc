#include "debuginfo/v8_code.h"

#include <algorithm>

#include "base/function.h"

namespace jitinject::debuginfo {

V8Code::V8Code(const jit::FunctionStore& store, Range ids, Scripts& scripts)
    : index_(store, ids),
      inlining_(index_, [this](u32 script) { return text_of(script); }),
      all_scripts_(scripts),
      scripts_(index_.scripts().size()) {}

// The script's mutex is held.
const MappedScript* V8Code::map_of(u32 script) {
  const auto& [path, functions] = index_.scripts()[script];
  std::optional<const MappedScript*>& map = scripts_[script].map;
  return map ? *map : map.emplace(all_scripts_.find_map(path, functions));
}

const SourceText* V8Code::text_of(u32 script) {
  const std::scoped_lock lock(scripts_[script].mutex);
  std::optional<std::shared_ptr<const SourceText>>& text = scripts_[script].text;
  if (text) return text->get();
  const auto& [path, functions] = index_.scripts()[script];
  const MappedScript* map = map_of(script);
  return text.emplace(map ? map->script() : all_scripts_.find_text(path, functions)).get();
}

const V8Code::Declared& V8Code::declared(FunctionKey key) {
  const std::scoped_lock lock(scripts_[key.script].mutex);
  std::vector<std::unique_ptr<Declared>>& all = scripts_[key.script].functions;
  all.resize(index_.scripts()[key.script].functions.size());
  std::unique_ptr<Declared>& known = all[key.number];
  if (known) return *known;
  const ScriptFunction& function = index_[key];
  const MappedScript* script = map_of(key.script);
  if (std::optional<Declaration> mapped =
          script ? script->declaration_of(function) : std::nullopt) {
    known = std::make_unique<Declared>(Declared{std::move(*mapped), script, true});
  } else {
    known = std::make_unique<Declared>(
        Declared{{function.name.empty() ? std::string(kAnonymous) : function.name,
                  index_.scripts()[key.script].path, function.start.line, function.start.column},
                 script});
  }
  return *known;
}

// V8 does not say where a call was inlined, or through what. So each function stands right under
// the compiled one, and its call has no line.
void V8Code::translate_rows(FunctionKey compiled, bool is_from_maglev, DebugInfo& info) {
  const auto owners = inlining_.find_owners(compiled, is_from_maglev, info.rows);
  const Declared& outer = declared(compiled);
  std::map<FunctionKey, std::pair<const Declared*, u32>> calls{{compiled, {&outer, 0}}};
  for (size_t i = 0; i < owners.size(); ++i) {
    SourceLine& row = info.rows[i];
    const std::optional<V8Index::Owner>& found = owners[i];
    if (!found) {
      row = {row.offset, 0, outer.declaration.file};
      continue;
    }
    auto& [owner, call] = calls[found->function];
    if (!owner) {
      owner = &declared(found->function);
      info.calls.push_back({&owner->declaration, 0, outer.declaration.file});
      call = info.calls.size();
    }
    // The symbols of code from eval name no script, but its rows say <unknown>.
    if (!owner->declaration.file.empty()) row.file = owner->declaration.file;
    row.line = found->position.line;
    row.column = found->position.column;
    row.call = call;
    if (const auto origin = owner->script ? owner->script->find(found->position) : std::nullopt) {
      row = {row.offset, origin->position.line, origin->file, origin->position.column, call};
    } else if (owner->is_mapped) {
      row.line = row.column = 0;
    }
  }
}

void V8Code::describe(const runtimes::v8::ScriptSymbol& symbol, DebugInfo& info) {
  const std::optional<FunctionKey> key = index_.find(symbol);
  if (!key) return;  // The dump has changed, which its reader will tell.
  const auto& [declaration, script, is_mapped] = declared(*key);
  info.name = declaration.name;
  if (is_mapped) info.declaration = &declaration;
  // Sparkplug's offsets are into the bytecode, so its code gets the function's own line. Rows
  // without columns cannot be traced to a function.
  if (symbol.rank > Tier::kBaseline && std::ranges::any_of(info.rows, &SourceLine::column)) {
    translate_rows(*key, symbol.rank == Tier::kOptimised, info);
    // Readers of the image find a declaration only where there is a row.
    if (is_mapped && info.rows.front().offset != 0)
      info.rows.insert(info.rows.begin(),
                       {0, declaration.line, declaration.file, declaration.column});
  } else if (is_mapped) {
    info.rows = {{0, declaration.line, declaration.file, declaration.column}};
  } else if (symbol.rank == Tier::kBaseline && !info.rows.empty()) {
    info.rows = {{0, declaration.line, info.rows.front().file, declaration.column}};
  }
}

}  // namespace jitinject::debuginfo
