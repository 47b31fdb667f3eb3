// Finds the modules in a dump or perf map of wasmtime's, which does not mark where one ends. It
// logs the functions of each by rising address, and they lie close together.
#pragma once

#include "jit/function_store.h"

namespace jitinject::guests {

class LoggedModules {
 public:
  // `ids` are those of one dump or map.
  LoggedModules(const jit::FunctionStore& store, Range ids);

  size_t count() const { return modules_.size(); }
  // For a function that has code.
  u32 module_of(model::FunctionId id) const { return module_of_[id - ids_.begin]; }

  // wasmtime logs a component's whole code once for each module in it, and each time has real names
  // only for that module. Empty if no earlier time had one for this function.
  std::string_view real_name_of(model::FunctionId id, model::FunctionReader& reader) const;

  // Whether the module's first functions agree with this as the first page of their .text.
  bool may_start_with(u32 module, Bytes page, model::FunctionReader& reader) const;
  // Where the .text was, if it has the code of those of the module's functions that are tried.
  std::optional<u64> address_of(u32 module, const wasm::Cwasm& cwasm,
                                model::FunctionReader& reader) const;
  // `address` is what address_of() gave for the function's module.
  bool has_code(model::FunctionId id, const wasm::Cwasm& cwasm, u64 address,
                model::FunctionReader& reader) const;

 private:
  struct Module {
    std::vector<model::FunctionId> functions;
    Range addresses;
    std::optional<u32> twin;  // the last before it that has the same place and number of functions
  };

  const jit::FunctionStore& store_;
  Range ids_;
  std::vector<Module> modules_;
  std::vector<u32> module_of_;
};

}  // namespace jitinject::guests
