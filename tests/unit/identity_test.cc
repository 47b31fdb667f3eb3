#include "catch.h"
#include "profile/builder.h"
#include "profile/names.h"
#include "runtimes/symbols.h"

namespace jitinject::profile {
namespace {

// A symbol, the runtime that is known to have written it, and the file of its first line.
struct Compilation {
  std::string symbol;
  std::string_view runtime;
  std::string first_file;
};

// It has one sample in each compilation.
Profile profile_of(const std::vector<Compilation>& compilations) {
  Profile profile;
  with_threads(1, [&] {
    Draft draft;
    const ModuleId module = draft.modules.append({std::string(Module::kJit)});
    draft.owners.append({});
    for (const auto& [symbol, runtime, first_file] : compilations) {
      draft.locations.append({draft.codes.append({.symbol = symbol,
                                                  .module = module,
                                                  .kind = CodeKind::kJit,
                                                  .first_file = draft.files.append(first_file),
                                                  .runtime = runtimes::find(runtime)})});
    }
    draft.stacks.append(compilations.size(), [](size_t index, std::vector<u32>& key) {
      key = {0, static_cast<u32>(index)};
      return Totals{1, 1, 1};
    });
    Builder builder;
    builder.add(std::move(draft), "draft", {});
    profile = std::move(builder).finish({}, std::nullopt);
  });
  return profile;
}

}  // namespace

TEST_CASE("a symbol is taken apart by the rule of its runtime") {
  struct Row {
    Compilation code;
    std::string name;
    std::string place;
    std::string tier;
    Role role = Role::kProgram;
  };
  const std::vector<Row> rows{
      {{"JS:*'hot /a/w.js:15:16", "node"}, "hot", "/a/w.js:15", "TurboFan"},
      {{"JS:^get size /my dir/a b.js:3:1", "deno"}, "get size", "/my dir/a b.js:3", "Sparkplug"},
      {{"JS:~ file:///a%20b/w.mjs:4:1", "deno"}, "(anonymous)", "/a b/w.mjs:4", "Ignition"},
      {{"JS:hot-3-liftoff", "node"}, "hot", "", "Liftoff"},
      {{"Builtin:MathImul", "node"}, "Builtin:MathImul", "", "", Role::kRuntime},
      {{"Builtin:InterpreterEntryTrampoline", "node"},
       "Builtin:InterpreterEntryTrampoline",
       "",
       "",
       Role::kInterpreter},
      {{"JSC-FTL: hot#AMTyGP", "bun", "/a/w.js"}, "hot", "/a/w.js", "FTL"},
      {{"JSC-Thunk: abs", "bun"}, "JSC-Thunk: abs", "", "", Role::kRuntime},
      {{"int32 [W] W::Hot(int32)[QuickJitted]", ".NET"}, "W::Hot", "W", "QuickJitted"},
      {{"La/W;hot(I[J)I", "the JVM", "a/W.java"}, "a.W.hot", "a/W.java", ""},
      {{"int[] a.W.hot(int, java.lang.String)", "the JVM"}, "a.W.hot", "", ""},
      {{"void a.W.adds two numbers()", "the JVM"}, "a.W.adds two numbers", "", ""},
      {{"void W$$Lambda$7/0x00007f0b4c000a00.run()", "the JVM"}, "W$$Lambda.run", "", ""},
      {{"Interpreter", "the JVM"}, "Interpreter", "", "", Role::kInterpreter},
      {{"py::A.hot:/a/w.py", "CPython"}, "A.hot", "/a/w.py", ""},
      {{"[JIT] -@@w.rb:4", "Ruby"}, "-@", "w.rb:4", ""},
      {{"[JIT] Object#hot", "Ruby"}, "Object#hot", "", ""},
      {{"TRACE-2$A::hot$6", "PHP"}, "A::hot", "", "trace"},
      {{"JIT$$undefined_offset", "PHP"}, "JIT$$undefined_offset", "", "", Role::kRuntime},
      {{"julia_hot_2_18", "Julia", "./w.jl"}, "hot_2", "w.jl", ""},
      {{"*::_hotFib", "Dart", "/tmp/jit-1-2.cmts"}, "hotFib", "", "optimised"},
      {{"::__cold@17012345", "Dart"}, "_cold", "", "unoptimised"},
      {{"*dart.async_::__run@5048458", "Dart"}, "dart.async._run", "", "optimised"},
      {{"TRACE_3::app.lua:12", "LuaJIT"}, "(trace)", "app.lua:12", "trace"},
      {{"$w:hot/1-CodeInfoPrologue", "Erlang"}, "w:hot/1", "", ""},
  };
  for (const auto& [code, name, place, tier, role] : rows) {
    // The rules find the runtime by themselves where it is not known.
    for (const std::string_view runtime : {code.runtime, std::string_view()}) {
      CAPTURE(code.symbol, runtime);
      const Profile profile = profile_of({{code.symbol, runtime, code.first_file}});
      const Function& function = profile.function_at(LocationId{0});
      CHECK(function.name == name);
      CHECK(place_of(function) == place);
      CHECK(profile.tiers[profile.code_at(LocationId{0}).tier].name == tier);
      CHECK(function.role == role);
    }
  }
}

TEST_CASE("no rule of another runtime applies to a known runtime's symbol") {
  for (const std::string symbol : {"julia_set_32", "py::handle::ptr", "LW;f(I)I", "Interpreter",
                                   "a:b/2", "*p", "TRACE_1::a.lua:2"}) {
    CAPTURE(symbol);
    const Profile in_wasm = profile_of({{symbol, "wasmtime"}});
    CHECK(in_wasm.function_at(LocationId{0}).name == symbol);
    CHECK(in_wasm.function_at(LocationId{0}).role == Role::kProgram);
    const Profile in_node = profile_of({{symbol, "node"}});
    CHECK(in_node.function_at(LocationId{0}).name == symbol);
    CHECK(in_node.function_at(LocationId{0}).role == Role::kRuntime);
  }
}

TEST_CASE("of a process's runtimes, the one that fits wrote the symbol") {
  const std::vector<std::tuple<std::string_view, std::vector<std::string_view>, std::string_view>>
      rows{
          {"julia_set_32", {"wasmtime"}, "wasmtime"},
          {"julia_set_32", {"wasmtime", "CPython"}, "wasmtime"},
          {"py::f:/a.py", {"wasmtime", "CPython"}, "CPython"},
          {"LW;f(I)I", {"wasmtime", "the JVM"}, "the JVM"},
          {"JS:*f /a.js:1:1", {"CPython"}, ""},
          {"f", {}, ""},
      };
  for (const auto& [symbol, names, expected] : rows) {
    CAPTURE(symbol);
    std::vector<const runtimes::Runtime*> candidates(names.size());
    std::ranges::transform(names, candidates.begin(), runtimes::find);
    CHECK(runtimes::writer_of(symbol, candidates) == runtimes::find(expected));
  }
}

TEST_CASE("compilations are one function, or get names that tell them apart") {
  using Names = std::vector<std::string>;
  const std::vector<std::pair<std::vector<Compilation>, Names>> rows{
      {{{"JS:~f /a.js:1:2"}, {"JS:o*f file:///a.js:1:2"}}, {"f", "f"}},
      {{{"JS:*f /a.js:1:2"}, {"JS:*f /a.js:9:2"}}, {"f /a.js:1", "f /a.js:9"}},
      {{{"JS:*f /a.js:1:2"}, {"JS:*f /a.js:1:40"}}, {"f (column 2)", "f (column 40)"}},
      {{{"JSC-DFG: f#AAAAAA"}, {"JSC-FTL: f#BBBBBB"}}, {"f [AAAAAA]", "f [BBBBBB]"}},
      {{{"LW;f(I)I"}, {"LW;f(J)I"}}, {"W.f(int)", "W.f(long)"}},
      // A bridge method differs only in its result.
      {{{"LW;f()Ljava/lang/Object;"}, {"LW;f()Ljava/lang/String;"}}, {"W.f", "W.f"}},
      // The first line of a compiled method may be an inlined one's.
      {{{"LW;f()V", "", "W.java"}, {"LW;f()V", "", "Other.java"}}, {"W.f", "W.f"}},
      {{{"f", "", "/a.c"}, {"f", "", "/x/../a.c"}, {"f"}}, {"f", "f", "f"}},
      {{{"f", "", "/a.c"}, {"f", "", "/b.c"}}, {"f /a.c", "f /b.c"}},
      {{{"TRACE_1::a.lua:1"}, {"TRACE_2::a.lua:1"}, {"TRACE_3::a.lua:2"}},
       {"(trace) a.lua:1", "(trace) a.lua:1", "(trace) a.lua:2"}},
      {{{"_Z1ki"}, {"_Z1kd"}}, {"k _Z1ki", "k _Z1kd"}},
  };
  for (const auto& [compilations, expected] : rows) {
    const Profile profile = profile_of(compilations);
    const CodeNames names(profile, true);
    Names found;
    for (u32 stack = 0; stack < profile.stacks.size(); ++stack) {
      const CodeId code = profile.locations[profile.locations_of(StackId{stack}).front()].code;
      found.insert(found.end(), profile.stacks.totals(StackId{stack}).samples, names[code]);
    }
    CHECK(found == expected);
  }
}

}  // namespace jitinject::profile
