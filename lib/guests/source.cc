#include "guests/source.h"

namespace jitinject::guests {
namespace {

// A function of the module, some of whose code is in the compiled one.
struct Part {
  dwarf::FunctionLines lines;
  u32 call = 0;  // the number that it has among the compiled function's calls
};

// wasmtime can inline one function of a module into another, and does not say at which call.
u32 add_as_inlined(const DebugInfo& callee, DebugInfo& info) {
  info.calls.push_back({callee.declaration, 0, info.rows.front().file});
  const u32 number = info.calls.size();
  for (InlinedCall call : callee.calls) {
    call.caller += number;
    info.calls.push_back(call);
  }
  return number;
}

void add_row(const SourceLine& row, std::vector<SourceLine>& rows) {
  const SourceLine& last = rows.back();
  if (std::tie(row.line, row.column, row.call, row.file) !=
      std::tie(last.line, last.column, last.call, last.file))
    rows.push_back(row);
}

}  // namespace

void declare(const DebugInfo& source, DebugInfo& info) {
  info.name = source.name;
  info.declaration = source.declaration;
  info.rows = {source.rows.front()};
  info.rows.front().call = 0;
  if (const Declaration* known = source.declaration; known && known->line != 0)
    info.rows = {{0, known->line, known->file, known->column}};
}

std::optional<dwarf::FunctionLines> Source::lines_of(u32 index, WasmFiles& files) const {
  // Producers differ in whether a function begins with its size, its locals or its instructions.
  constexpr u64 kSlack = 5;
  const wasm::Module& module = guest->module();
  const Range body = module.bodies[index - module.imported_functions];
  const Range addresses = Range::sized(body.begin - module.code_start, body.size());
  std::optional<dwarf::FunctionLines> lines = dwarf->function_at(addresses.end - 1);
  if (!lines) lines = dwarf->lines_in(addresses);
  if (lines && lines->code.end == addresses.end && lines->code.begin + kSlack >= addresses.begin)
    return lines;
  files.note({lines ? Problem::kStaleDwarf : Problem::kPartialDwarf, guest->file()});
  return std::nullopt;
}

// Code without a position has no entry, and so continues the row before it.
bool Source::translate(std::optional<dwarf::FunctionLines> own, Positions positions, u64 start,
                       DebugInfo& result) const {
  DebugInfo info{.symbol = result.symbol, .rows = {SourceLine{}}};
  std::map<u64, Part> parts;  // by their ends
  if (own) {
    declare(own->info, info);
    info.calls = own->info.calls;
    Part& part = parts[own->code.end];
    part.lines = std::move(*own);
  }
  for (const auto& [offset, position] : positions) {
    const u64 address = position - code_start;
    auto part = parts.upper_bound(address);
    if (part == parts.end() || !part->second.lines.code.contains(address)) {
      std::optional<dwarf::FunctionLines> other = dwarf->function_at(address);
      if (!other) continue;
      const u64 end = other->code.end;
      const u32 call = add_as_inlined(other->info, info);
      part = parts.insert_or_assign(end, Part{std::move(*other), call}).first;
    }
    const auto& [lines, call] = part->second;
    const SourceLine& row = *lines.info.row_at(address - lines.code.begin);
    add_row({static_cast<u32>(offset - start), row.line, row.file, row.column, call + row.call},
            info.rows);
  }
  if (!parts.empty()) result = std::move(info);
  return !parts.empty();
}

}  // namespace jitinject::guests
