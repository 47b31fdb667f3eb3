#include "guests/guests.h"

#include <atomic>

#include "base/lazy.h"
#include "guests/compiled_code.h"
#include "guests/logged_modules.h"
#include "guests/v8_modules.h"
#include "runtimes/wasmtime.h"

namespace jitinject::guests {
namespace {

using model::FunctionId;
using runtimes::wasmtime::is_trampoline;
using runtimes::wasmtime::parse_function_symbol;

// A guest's functions can have any names, but each module ends with wasmtime's trampolines.
bool has_wasmtimes_symbols(const jit::FunctionStore& store, Range ids) {
  constexpr u64 kAtEachEnd = 16;
  const std::unique_ptr<model::FunctionReader> reader = store.reader();
  for (u64 i = 0; i < std::min(kAtEachEnd, ids.size()); ++i) {
    for (const FunctionId id : {ids.end - 1 - i, ids.begin + i}) {
      if (store.extent_of(id).empty()) continue;
      const std::string_view symbol = reader->read(id).name;
      if (is_trampoline(symbol) || parse_function_symbol(symbol)) return true;
    }
  }
  return false;
}

}  // namespace

// What is known of each dump, perf map and .cwasm that is a source.
class Guests::Logs {
 public:
  // Compiled code, and the address that its .text had.
  struct Placed {
    CompiledCode* code = nullptr;
    u64 address = 0;
  };

  struct WasmtimeLog {
    WasmtimeLog(const jit::FunctionStore& store, Range ids, bool is_surely_one)
        : modules(store, ids), placed(modules.count()), is_certain(is_surely_one) {}

    LoggedModules modules;
    std::vector<Lazy<Placed>> placed;
    bool is_certain;  // Otherwise it is only tried, because the user has named files.
    std::once_flag has_noted_lack;
  };

  Logs(const jit::FunctionStore& store, Places places)
      : files(std::move(places)),
        store_(store),
        of_wasmtime_(store.file_count()),
        of_v8_(store.file_count()) {}

  // Null unless it may be wasmtime's.
  WasmtimeLog* wasmtime_log_of(FunctionId id) {
    const auto make = [&] {
      const Range ids = store_.siblings_of(id);
      const bool is_certain = has_wasmtimes_symbols(store_, ids);
      return is_certain || !files.places().options.named.empty()
                 ? std::make_unique<WasmtimeLog>(store_, ids, is_certain)
                 : nullptr;
    };
    return of_wasmtime_[store_.file_number_of(id)].get(make).get();
  }

  const V8Modules& v8_modules_of(FunctionId id) {
    return *of_v8_[store_.file_number_of(id)].get(
        [&] { return std::make_unique<V8Modules>(store_, store_.siblings_of(id), files); });
  }

  void describe(WasmtimeLog& log, FunctionId id, std::string_view symbol,
                model::FunctionReader& reader, DebugInfo& info) {
    const jit::JitFile& file = store_.file(store_.file_number_of(id));
    const u32 module = log.modules.module_of(id);
    const Placed& placed = log.placed[module].get([&] { return place(file, log, module, reader); });
    if (placed.code && log.modules.has_code(id, placed.code->cwasm(), placed.address, reader)) {
      const Range extent = store_.extent_of(id);
      placed.code->describe(Range::sized(extent.begin - placed.address, extent.size()), info);
    } else if (log.is_certain && info.rows.empty()) {
      std::call_once(log.has_noted_lack, [&] { files.note({Problem::kNoCwasm, file.path()}); });
    }
    if (!parse_function_symbol(symbol)) {
      info.symbol = {};
    } else if (const std::string_view real = log.modules.real_name_of(id, reader); !real.empty()) {
      info.symbol = real;
    }
  }

  WasmFiles files;

 private:
  Placed place(const jit::JitFile& file, const WasmtimeLog& log, u32 module,
               model::FunctionReader& reader) {
    if (const jit::LoadedCwasm* loaded = file.loaded_cwasm())
      return {&code_of(*loaded->cwasm), loaded->address};
    std::optional<u64> address;
    const wasm::Cwasm* cwasm = files.find_cwasm(
        [&](Bytes page) { return log.modules.may_start_with(module, page, reader); },
        [&](const wasm::Cwasm& candidate) {
          return (address = log.modules.address_of(module, candidate, reader)).has_value();
        });
    return cwasm && address ? Placed{&code_of(*cwasm), *address} : Placed{};
  }

  CompiledCode& code_of(const wasm::Cwasm& cwasm) {
    const std::scoped_lock lock(mutex_);
    return compiled_.try_emplace(&cwasm, cwasm, files).first->second;
  }

  const jit::FunctionStore& store_;
  std::vector<Lazy<std::unique_ptr<WasmtimeLog>>> of_wasmtime_;
  std::vector<Lazy<std::unique_ptr<V8Modules>>> of_v8_;
  std::mutex mutex_;
  std::map<const wasm::Cwasm*, CompiledCode> compiled_;
};

Guests::Guests(const jit::FunctionStore& store, Places places) {
  places.options.require_named();
  logs_ = std::make_unique<Logs>(store, std::move(places));
}

Guests::~Guests() = default;

const Places& Guests::places() const { return logs_->files.places(); }

std::vector<Problem> Guests::problems() const { return logs_->files.problems(); }

bool Guests::may_have_several_rows(FunctionId id) const {
  const Logs::WasmtimeLog* log = logs_->wasmtime_log_of(id);
  if (!log) return false;
  const auto* placed = log->placed[log->modules.module_of(id)].if_made();
  return !placed || placed->code;
}

void Guests::describe(FunctionId id, std::string_view symbol, model::FunctionReader& reader,
                      DebugInfo& info) const {
  if (const auto of_v8 = runtimes::v8::parse_wasm_symbol(symbol)) {
    if (of_v8->has_own_name) {
      logs_->v8_modules_of(id).describe(*of_v8, info);
    } else {
      logs_->files.note(Problem::kNoNames);
    }
  } else if (Logs::WasmtimeLog* log = logs_->wasmtime_log_of(id); log && !is_trampoline(symbol)) {
    logs_->describe(*log, id, symbol, reader, info);
  }
}

}  // namespace jitinject::guests
