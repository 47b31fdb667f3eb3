#pragma once

#include "guests/source.h"
#include "jit/function_store.h"
#include "runtimes/v8.h"

namespace jitinject::guests {

// Declares the WebAssembly functions of one dump or perf map of V8's. That has no positions, and
// knows a function only by its index and name. Any thread may use it.
class V8Modules {
 public:
  V8Modules(const jit::FunctionStore& store, Range ids, WasmFiles& files);

  // The symbol has a name of its own.
  void describe(const runtimes::v8::WasmSymbol& symbol, DebugInfo& info) const;

 private:
  WasmFiles& files_;
  bool has_guests_ = false;
  std::set<const Guest*> of_other_builds_;
};

}  // namespace jitinject::guests
