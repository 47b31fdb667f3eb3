#pragma once

#include <map>
#include <span>

#include "base/lazy.h"
#include "debuginfo/fit.h"
#include "jit/function_store.h"
#include "runtimes/v8.h"

namespace jitinject::debuginfo {

// A function, by the number of its script and its place there.
struct FunctionKey {
  u32 script = 0;
  u32 number = 0;

  auto operator<=>(const FunctionKey&) const = default;
};

// The path of a symbol's script, as the dump's rows have it.
std::string script_of(const runtimes::v8::ScriptSymbol& symbol);

// The JavaScript functions that one dump or perf map mentions, and the positions that each has.
// Sparkplug inlines nothing, so its rows tell those.
class V8Index {
 public:
  struct Script {
    std::string path;
    std::vector<ScriptFunction> functions;  // by their starts
  };
  struct Owner {
    Position position;
    FunctionKey function;
  };

  V8Index(const jit::FunctionStore& store, Range ids);

  const std::vector<Script>& scripts() const { return scripts_; }
  const ScriptFunction& operator[](FunctionKey key) const {
    return scripts_[key.script].functions[key.number];
  }
  std::optional<u32> find_script(std::string_view path) const;
  std::optional<FunctionKey> find(const runtimes::v8::ScriptSymbol& symbol) const;
  // The functions, of any script, that start at the position or are known to have it.
  std::span<const Owner> owners_of(Position position) const;
  // If so, every function that has run is listed.
  bool has_interpreted_functions() const { return has_interpreted_functions_; }

 private:
  std::vector<Owner> list_owners() const;

  std::vector<Script> scripts_;
  std::map<std::string, u32, std::less<>> script_numbers_;
  mutable Lazy<std::vector<Owner>> owners_;  // by position
  bool has_interpreted_functions_ = false;
};

}  // namespace jitinject::debuginfo
