#include "guests/v8_modules.h"

#include <unordered_map>

namespace jitinject::guests {

// In another build, some function has another index. But modules share names such as memcpy, so
// that proves nothing if the dump has the name at both indices, or another module has it at that
// one.
V8Modules::V8Modules(const jit::FunctionStore& store, Range ids, WasmFiles& files) : files_(files) {
  const std::vector<const Guest*> guests = files.all_guests();
  has_guests_ = !guests.empty();
  if (!has_guests_) return;
  std::unordered_map<std::string_view, std::set<u32>> indices;
  const std::unique_ptr<model::FunctionReader> reader = store.reader();
  for (model::FunctionId id = ids.begin; id < ids.end; ++id) {
    if (store.extent_of(id).empty()) continue;
    if (const auto symbol = runtimes::v8::parse_wasm_symbol(reader->read(id).name))
      indices[symbol->name].insert(symbol->index);
  }
  for (const Guest* guest : guests) {
    u32 index = guest->module().imported_functions;
    for (const std::string_view name : guest->names()) {
      const auto is_explained = [&](u32 logged) {
        return std::ranges::any_of(guests,
                                   [&](const Guest* any) { return any->name_of(logged) == name; });
      };
      const auto logged = indices.find(name);
      if (logged != indices.end() && !logged->second.contains(index) &&
          !std::ranges::all_of(logged->second, is_explained))
        of_other_builds_.insert(guest);
      ++index;
    }
  }
}

void V8Modules::describe(const runtimes::v8::WasmSymbol& symbol, DebugInfo& info) const {
  if (!has_guests_) {
    files_.note(Problem::kNoModule);
    return;
  }
  const WasmFiles::Found found = files_.find_guest([&](const Guest& guest) {
    return guest.name_of(symbol.index) == symbol.name && !of_other_builds_.contains(&guest);
  });
  if (!found.dwarf) {
    files_.note(found.lack);
  } else if (const auto lines = Source{found.guest, found.dwarf}.lines_of(symbol.index, files_)) {
    declare(lines->info, info);
    files_.note_lines_given();
  }
}

}  // namespace jitinject::guests
