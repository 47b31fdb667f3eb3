// V8's symbols. lib/debuginfo and lib/guests need their parts as well as lib/profile does.
#pragma once

#include <optional>
#include <string_view>

#include "base/function.h"

namespace jitinject::runtimes::v8 {

// The parts of "JS:*name /a/w.js:15:16", as views into it.
struct ScriptSymbol {
  std::string_view mark;    // JS:*
  std::string_view name;    // empty if the function has none
  std::string_view script;  // a path, a URL, or a name such as node:fs
  // These are where the parameters start. node 18 gives no column.
  u32 line = 0;
  u32 column = 0;
  std::string_view tier;
  Tier::Rank rank = Tier::kInterpreted;
};

std::optional<ScriptSymbol> parse_script_symbol(std::string_view symbol);

// The parts of "JS:name-12-liftoff".
struct WasmSymbol {
  std::string_view name;  // as in the module, or else made of the index
  u32 index = 0;
  bool is_baseline = false;
  bool has_own_name = true;
};

std::optional<WasmSymbol> parse_wasm_symbol(std::string_view symbol);

}  // namespace jitinject::runtimes::v8
