#include "debuginfo/jvm_methods.h"

#include "runtimes/jvm.h"

namespace jitinject::debuginfo {

// A class file does not say on which line a method is declared.
const Declaration& JvmMethods::declaration_of(const jitdump::Inlining::Method& method) {
  const auto& [symbol, file] = method;
  const std::scoped_lock lock(mutex_);
  const u32 number = numbers_.add({symbol, file});
  if (number < declarations_.size()) return declarations_[number];
  const std::optional<Function> function = runtimes::jvm::parse_method(symbol);
  return declarations_.emplace_back(Declaration{
      .name = function ? function->name : std::string(symbol.empty() ? kNoSymbolName : symbol),
      .file = std::string(file),
      .linkage_name = std::string(function ? symbol : "")});
}

void JvmMethods::describe(const jitdump::Inlining& inlining, DebugInfo& info) {
  std::vector<const Declaration*> methods;
  methods.reserve(inlining.methods.size());
  for (const jitdump::Inlining::Method& method : inlining.methods)
    methods.push_back(&declaration_of(method));
  info.declaration = methods.front();
  info.name = info.declaration->name;
  for (const auto& [method, caller, line] : inlining.calls) {
    const Declaration* outer = caller == 0 ? info.declaration : info.calls[caller - 1].function;
    info.calls.push_back({methods[method], caller, outer->file, line});
  }
  for (SourceLine& row : info.rows) {
    const u32 call = std::exchange(row.column, 0);
    row.call = call <= info.calls.size() ? call : 0;
  }
  if (info.rows.empty() || info.rows.front().offset != 0)
    info.rows.insert(info.rows.begin(), {.file = info.declaration->file});
}

}  // namespace jitinject::debuginfo
