#include "guests/logged_modules.h"

#include <map>
#include <ranges>

#include "guests/fit.h"
#include "runtimes/wasmtime.h"

namespace jitinject::guests {

LoggedModules::LoggedModules(const jit::FunctionStore& store, Range ids)
    : store_(store), ids_(ids) {
  constexpr u64 kWidestGap = 256;
  constexpr size_t kMostAtOnce = 64;  // Threads log their modules side by side.
  module_of_.resize(ids.size());
  for (model::FunctionId id = ids.begin; id < ids.end; ++id) {
    const Range extent = store.extent_of(id);
    if (extent.empty()) continue;
    const auto recent =
        std::span(modules_).last(std::min(kMostAtOnce, modules_.size())) | std::views::reverse;
    const auto found = std::ranges::find_if(recent, [&](const Module& module) {
      return extent.begin - module.addresses.end <= kWidestGap;
    });
    Module& module = found == recent.end() ? modules_.emplace_back(Module{{}, extent}) : *found;
    module.functions.push_back(id);
    module.addresses.end = extent.end;
    module_of_[id - ids.begin] = &module - modules_.data();
  }

  std::map<std::tuple<u64, u64, size_t>, u32> latest;
  for (u32 number = 0; number < modules_.size(); ++number) {
    auto& [functions, addresses, twin] = modules_[number];
    const auto [entry, is_new] =
        latest.try_emplace({addresses.begin, addresses.end, functions.size()}, number);
    if (!is_new) twin = std::exchange(entry->second, number);
  }
}

std::string_view LoggedModules::real_name_of(model::FunctionId id,
                                             model::FunctionReader& reader) const {
  constexpr size_t kMostInComponent = 256;
  const Module& module = modules_[module_of(id)];
  const size_t place = std::ranges::lower_bound(module.functions, id) - module.functions.begin();
  std::optional<u32> twin = module.twin;
  for (size_t left = kMostInComponent; twin && left > 0; --left) {
    const model::FunctionId other = modules_[*twin].functions[place];
    const model::Function function = reader.read(other);
    if (store_.extent_of(other) != store_.extent_of(id) ||
        !std::ranges::equal(function.code, reader.read(id).code))
      break;
    if (!runtimes::wasmtime::parse_function_symbol(function.name)) return function.name;
    twin = modules_[*twin].twin;
  }
  return {};
}

bool LoggedModules::may_start_with(u32 module, Bytes page, model::FunctionReader& reader) const {
  const u64 start = modules_[module].addresses.begin;
  if (start % kPageSize != 0) return true;
  for (const model::FunctionId id : modules_[module].functions) {
    const u64 offset = store_.extent_of(id).begin - start;
    if (offset >= page.size()) break;
    const Bytes rest = page.subspan(offset);
    if (!as_text(rest).starts_with(as_text(reader.read(id).code).substr(0, rest.size())))
      return false;
  }
  return true;
}

bool LoggedModules::has_code(model::FunctionId id, const wasm::Cwasm& cwasm, u64 address,
                             model::FunctionReader& reader) const {
  const Range place =
      Range::sized(store_.extent_of(id).begin - address, store_.extent_of(id).size());
  if (!cwasm.find(place)) return false;
  const Bytes code = reader.read(id).code;
  return cwasm.has_relocations() || code.empty() ||
         as_text(code) == as_text(cwasm.code_of({place}));
}

std::optional<u64> LoggedModules::address_of(u32 module, const wasm::Cwasm& cwasm,
                                             model::FunctionReader& reader) const {
  const std::vector<model::FunctionId>& ids = modules_[module].functions;
  // Releases 10 to 14 do not log the first function.
  for (size_t first = 0; first < std::min<size_t>(2, cwasm.function_count()); ++first) {
    const u64 address = modules_[module].addresses.begin - cwasm.function(first).code.begin;
    const auto fits = [&](u64 place) { return has_code(ids[place], cwasm, address, reader); };
    if (address % kPageSize == 0 && std::ranges::all_of(choose_to_try({0, ids.size()}), fits))
      return address;
  }
  return std::nullopt;
}

}  // namespace jitinject::guests
