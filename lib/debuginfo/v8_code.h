#pragma once

#include <deque>

#include "debuginfo/scripts.h"
#include "debuginfo/v8_inlining.h"

namespace jitinject::debuginfo {

// Gives the JavaScript functions of one dump or perf map their debug info. Any thread may use it.
class V8Code {
 public:
  V8Code(const jit::FunctionStore& store, Range ids, Scripts& scripts);

  // `info` comes with the dump's rows.
  void describe(const runtimes::v8::ScriptSymbol& symbol, DebugInfo& info);

 private:
  // A function as its source declares it, or else as its symbol has it.
  struct Declared {
    Declaration declaration;
    const MappedScript* script = nullptr;  // if that has a map
    bool is_mapped = false;
  };
  // What has been looked for, of one script.
  struct Script {
    std::mutex mutex;
    std::optional<const MappedScript*> map;
    std::optional<std::shared_ptr<const SourceText>> text;
    std::vector<std::unique_ptr<Declared>> functions;  // by their numbers
  };

  const MappedScript* map_of(u32 script);
  const SourceText* text_of(u32 script);
  const Declared& declared(FunctionKey key);
  void translate_rows(FunctionKey compiled, bool is_from_maglev, DebugInfo& info);

  V8Index index_;
  V8Inlining inlining_;
  Scripts& all_scripts_;
  std::deque<Script> scripts_;
};

}  // namespace jitinject::debuginfo
