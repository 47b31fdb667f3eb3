#include "debuginfo/provider.h"

#include <algorithm>
#include <ranges>

#include "debuginfo/jvm_methods.h"
#include "debuginfo/v8_code.h"

namespace jitinject::debuginfo {

struct Provider::Found {
  explicit Found(FileFinder finder) : scripts(std::move(finder)) {}

  V8Code& v8_code_of(const jit::FunctionStore& store, model::FunctionId id) {
    const Range ids = store.siblings_of(id);
    const std::scoped_lock lock(mutex);
    return v8_code.try_emplace(ids.begin, store, ids, scripts).first->second;
  }

  Scripts scripts;
  JvmMethods jvm_methods;
  std::mutex mutex;
  std::map<u64, V8Code> v8_code;  // by the first id of its dump
};

Provider::Provider(const jit::FunctionStore& functions, FileFinder finder, guests::Places places)
    : functions_(functions),
      found_(std::make_unique<Found>(std::move(finder))),
      guests_(functions, std::move(places)) {}

Provider::~Provider() = default;

const FileFinder& Provider::finder() const { return found_->scripts.files().finder(); }

std::vector<MapProblem> Provider::problems() const { return found_->scripts.files().problems(); }

void Provider::read(model::FunctionId id, const model::Function& function,
                    model::FunctionReader& reader, DebugInfo& info) const {
  info.symbol = info.name = {};
  info.declaration = nullptr;
  info.calls.clear();
  info.rows.clear();
  if (!function.encoded_lines.empty()) reader.read_lines(id, info.rows);
  if (const auto symbol = runtimes::v8::parse_script_symbol(function.name)) {
    found_->v8_code_of(functions_, id).describe(*symbol, info);
  } else if (const auto inlining = functions_.inlining_of(id); !inlining.methods.empty()) {
    found_->jvm_methods.describe(inlining, info);
  } else {
    for (SourceLine& row : info.rows) row.column = 0;  // Only V8's discriminator is a column.
    guests_.describe(id, function.name, reader, info);
  }
  // Of rows at one address, the last is the one that covers any code.
  const auto without_code =
      std::ranges::unique(std::views::reverse(info.rows), {}, &SourceLine::offset);
  info.rows.erase(info.rows.begin(), without_code.begin().base());
}

std::vector<SourcePosition> chain_at(const DebugInfo& info, u64 offset) {
  const SourceLine* row = info.row_at(offset);
  if (!row) return {};
  std::vector<SourcePosition> chain{{{}, row->file, row->line}};
  for (u32 number = row->call; number != 0;) {
    const InlinedCall& call = info.calls[number - 1];
    chain.back().function = call.function->name;
    chain.back().declaration = call.function;
    chain.push_back({{}, call.file, call.line});
    number = call.caller;
  }
  chain.back().declaration = info.declaration;
  return chain;
}

}  // namespace jitinject::debuginfo
