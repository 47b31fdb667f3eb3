#include "jit/runtimes.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "preload/protocol.h"

namespace jitinject::jit {
namespace {

constexpr const char* kMap = "*/perf-+([0-9]).map";
constexpr const char* kDump = "*/jit-+([0-9]).dump";

constexpr Setting setting_of(const preload::Options& options, std::string_view trial = {}) {
  return {options.variable, options.words, options.separator, trial};
}

// CPython's dump is buffered, and lost if a signal ends the process. Its map is written line by
// line.
constexpr Setting kPythonMap{"PYTHONPERFSUPPORT", "1"};
constexpr std::string_view kPythonIgnores = "CPython ignores the variable under -E and -I.";
constexpr std::string_view kPythonHarm =
    "CPython's support takes room on the C stack for each Python call, so deep recursion can fail";

// The first match wins, so runtimes that get embedded come before those that embed them.
constexpr std::array kRuntimes{
    Runtime{.name = "wasmtime",
            .id = "wasmtime",
            .files = {"wasmtime", "*libwasmtime*.so"},
            .switches = {"--profile=[jp]*", "--jitdump", "jitdump"},
            .remedy = "put --profile=jitdump before the module (up to release 7: --jitdump), or "
                      "set Config::profiler",
            .flag = {.words = "--profile=jitdump",
                     .after = "run serve",
                     .not_after = "compile completion config explore help objdump settings wast "
                                  "wizer -h --help -V --version",
                     .trial = "run {} --help",
                     .older = "--jitdump"},
            .writes = {kDump},
            .writes_in_working_folder = true,
            .valued_options = "--profile --dir --env --invoke --preload -C -D -O -S -W",
            .if_overwritten = "Have it opened once: with wasmtime, use release 8 or later, or one "
                              "Engine for all modules."},
    Runtime{.name = "wasmer",
            .id = "wasmer",
            .files = {"wasmer", "libwasmer*.so"},
            .switches = {"--profiler", "--profiler=*"},
            .remedy = "put --profiler=perfmap between `run` and the module",
            .flag = {.words = "--profiler=perfmap",
                     .after = "run",
                     .needs_subcommand = true,
                     .trial = "run {} --help"},
            .writes = {kMap},
            .valued_options = "--profiler --dir --volume --mapdir --env --invoke -e -i"},
    Runtime{
        .name = "the JVM",
        .id = preload::kJvmMap.runtime,
        .files = {"libjvm.so", "java"},
        .switches = {"*-XX:+DumpPerfMapAtExit*", "*-agentpath:*perf-jvmti*"},
        .remedy = "add -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (16 or later)",
        .program = "java",
        .settings = {setting_of(preload::kJvmMap, "-Xinternalversion"),
                     setting_of(preload::kJvmFrames)},
        .writes = {kMap},
        .if_silent = "The JVM writes a map from release 16, and only if it exits in good order.",
        .valued_options = "-cp -classpath --class-path -p --module-path --add-modules "
                          "--add-opens --add-exports --add-reads --patch-module --source",
        .frame_pointer_flag = "-XX:+PreserveFramePointer",
        .write_now = "jcmd {} Compiler.perfmap"},
    Runtime{
        .name = ".NET",
        .id = "dotnet",
        .files = {"libcoreclr.so", "memfd:doublemapper*"},
        .switches = {"*_PerfMapEnabled=[123]"},
        .remedy = "set DOTNET_PerfMapEnabled=1 (with .NET 10 also DOTNET_PerfMapStubGranularity=2)",
        .settings = {Setting{"DOTNET_PerfMapEnabled", "1"},
                     Setting{"DOTNET_PerfMapStubGranularity", "2"}},
        .writes = {kMap, kDump, "*/perfinfo-+([0-9]).map"},
        .if_cut = {"PerfMapStubGranularity=2",
                   "With .NET 10, also set DOTNET_PerfMapStubGranularity=2."}},
    Runtime{.name = "Mono",
            .id = "mono",
            .files = {"mono", "mono-sgen*", "libmonosgen*"},
            .switches = {"*--jitmap*", "*--jitdump*"},
            .remedy = "put --jitmap before the program, or in MONO_ENV_OPTIONS",
            .settings = {Setting{"MONO_ENV_OPTIONS", "--jitmap", ' '}},
            .writes = {kMap}},
    Runtime{.name = "node",
            .id = preload::kNode.runtime,
            .files = {"node", "nodejs", "libnode.so*"},
            .switches = {"*--perf[-_]prof*", "*--perf[-_]basic[-_]prof*"},
            .remedy = "put --perf-prof before the script, or in NODE_OPTIONS",
            .program = "node",
            .settings = {setting_of(preload::kNode),
                         Setting{preload::kNode.variable, preload::kNode.optional_words, ' ',
                                 "--version"}},
            .writes_in_working_folder = true,
            .if_silent = "Support is left off in a node that builds or loads a snapshot.",
            .harm = "node refuses a snapshot that was built without our flags",
            .harm_comes_first = true,
            .valued_options = preload::kNodesValuedOptions},
    Runtime{.name = "deno",
            .id = preload::kDeno.runtime,
            .files = {"deno"},
            .switches = {"--v8-flags=*--perf[-_]*prof*", "DENO_V8_FLAGS=*--perf[-_]*prof*"},
            .remedy = "put --v8-flags=--perf-prof between `run` and the script",
            .settings = {setting_of(preload::kDeno)},
            .writes_in_working_folder = true,
            .valued_options = "-c --config --import-map"},
    Runtime{
        .name = "bun",
        .id = "bun",
        .files = {"bun"},
        .switches = {"BUN_JSC_useJITDump=1"},
        .remedy = "set BUN_JSC_useJITDump=1",
        .program = "bun",
        .settings = {Setting{
            .variable = "BUN_JSC_useJITDump", .value = "1", .trial = "-e 0", .trial_value = "0"}},
        .writes = {"*/jit-+([0-9])-+([0-9])*", kDump}},
    Runtime{.name = "Erlang",
            .id = "erlang",
            .files = {"beam.smp"},
            .switches = {"*+JPperf*"},
            .remedy = "add +JPperf true",
            .program = "erl",
            .settings = {Setting{"ERL_FLAGS", "+JPperf true", ' ', "-noshell -eval halt().",
                                 "+JPperf false"}},
            .writes = {kMap, kDump}},
    Runtime{.name = "Julia",
            .id = "julia",
            .files = {"libjulia-codegen.so*", "julia"},
            .switches = {"ENABLE_JITPROFILING=1"},
            .remedy = "set ENABLE_JITPROFILING=1",
            .settings = {Setting{"ENABLE_JITPROFILING", "1"}},
            .writes = {kDump}},
    Runtime{.name = "PHP",
            .id = "php",
            .files = {"opcache.so", "php", "php[0-9]*"},
            .switches = {"*opcache.jit_debug=0x[123]0*"},
            .remedy = "add -d opcache.jit_debug=0x20",
            .flag = {"-d opcache.jit_debug=0x20"},
            .writes = {kMap, kDump},
            .valued_options = "-d -c -z",
            .callers = Runtime::kNoMeans},
    Runtime{.name = "Dart",
            .id = "dart",
            .files = {"dartvm", "dart"},
            .switches = {"--generate[-_]perf[-_]*"},
            .remedy = "put --generate-perf-jitdump before the script",
            .flag = {"--generate-perf-jitdump"},
            .writes = {kDump, "*/jit-+([0-9])-+([0-9]).cmts"}},
    Runtime{.name = "Ruby",
            .id = preload::kRuby.runtime,
            .files = {"ruby", "ruby[0-9]*", "libruby*.so*"},
            .switches = {"*--yjit-perf*"},
            .remedy = "add --yjit --yjit-perf (3.3 or later)",
            .program = "ruby",
            // The first turns YJIT on. The second undoes that, and yields to the user's --yjit.
            .settings = {setting_of(preload::kRuby, "--disable-gems --disable-yjit -e 0"),
                         Setting{"RUBYOPT", "--disable-yjit", ' ', "--disable-gems -e 0",
                                 "--yjit-perf --disable-yjit", "RUBY_YJIT_ENABLE"}},
            .writes = {kMap},
            .valued_options = "-e -r -I -C",
            .callers = Runtime::kUserStacks},
    Runtime{.name = "PostgreSQL",
            .files = {"llvmjit.so"},
            .switches = {"*jit_profiling_support=*"},
            .remedy = "set jit_profiling_support=on when connecting"},
    Runtime{.name = "QEMU",
            .files = {"qemu-*"},
            .switches = {"-jitdump", "-perfmap"},
            .remedy = "add -jitdump or -perfmap (8.0 or later)",
            .valued_options = "-L -E -cpu -M -m -machine -accel -kernel -drive -smp",
            .callers = Runtime::kNoMeans},
    Runtime{.name = "LuaJIT",
            .files = {"luajit*", "libluajit*.so*"},
            .remedy = "rebuild it with -DLUAJIT_USE_PERFTOOLS",
            .callers = Runtime::kNoMeans},
    Runtime{.name = "PyPy",
            .files = {"pypy*", "libpypy*"},
            .remedy = "use a profiler that is made for PyPy, such as vmprof",
            .has_support = false,
            .callers = Runtime::kNoMeans},
    Runtime{.name = "Numba",
            .files = {"libllvmlite.so"},
            .remedy = "compile the functions ahead of time with numba.pycc, which makes a library "
                      "with symbols",
            .has_support = false},
    Runtime{.name = "CPython",
            .files = {"*python3.[0-9]", "*python3.[0-9][!0-9]*", "*python3.1[01]*"},
            .remedy = "use 3.12 or later",
            .has_support = false,
            .only_interprets = true,
            .callers = Runtime::kUserStacks},
    Runtime{.name = "CPython",
            .id = "python",
            .files = {"*python3.12*"},
            .switches = {"perf", "-Xperf", "PYTHONPERFSUPPORT=1"},
            .remedy = "put -X perf before the script, or set PYTHONPERFSUPPORT=1",
            .only_interprets = true,
            .settings = {kPythonMap},
            .writes = {kMap},
            .if_silent = kPythonIgnores,
            .harm = kPythonHarm,
            .valued_options = "-X -W",
            .callers = Runtime::kUserStacks},
    Runtime{.name = "CPython",
            .id = "python",
            .files = {"python3*", "libpython3*", "python"},
            .switches = {"perf?(_jit)", "-Xperf*", "PYTHON*PERF*SUPPORT=1"},
            .remedy = "put -X perf_jit before the script, or set PYTHON_PERF_JIT_SUPPORT=1",
            .only_interprets = true,
            .settings = {kPythonMap},
            .writes = {kMap},
            .if_silent = kPythonIgnores,
            .harm = kPythonHarm,
            .valued_options = "-X -W",
            .callers = Runtime::kUserStacks},
};

constexpr std::array kInterpreters{
    Interpreter{"Interpreter", "",
                "No flag of the JVM names them. Record for longer, or after the warm-up, when what "
                "is hot has been compiled."},
    Interpreter{"Builtin:InterpreterEntryTrampoline", "--interpreted-frames-native-stack",
                "These are functions that V8 loaded from its snapshot or a code cache."},
};

bool matches(const Patterns& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return pattern && fnmatch(pattern, text.c_str(), FNM_EXTMATCH) == 0;
  });
}

// `words` follow the program's name. The first that is none of the runtime's own, or their end.
auto end_of_options(const Runtime& runtime, std::span<const std::string> words) {
  const auto valued = split(runtime.valued_options, " ");
  auto word = words.begin();
  if (word != words.end() && (*word == "run" || *word == "test" || *word == "serve")) ++word;
  for (bool is_value = false; word != words.end(); ++word) {
    if (!is_value && (*word == "--" || !(word->starts_with('-') || word->starts_with('@')))) break;
    is_value = !is_value && std::ranges::count(valued, *word);
  }
  return word;
}

}  // namespace

std::span<const Runtime> all_runtimes() { return kRuntimes; }

bool is_file_of(const Runtime& runtime, std::string_view path) {
  return matches(runtime.files, std::string(path.substr(path.rfind('/') + 1)));
}

bool is_written_by(const Runtime& runtime, const std::string& path) {
  return matches(runtime.writes, path);
}

const Runtime* runtime_among(std::span<const std::string> paths) {
  const auto* found = std::ranges::find_if(kRuntimes, [&](const Runtime& runtime) {
    return std::ranges::any_of(paths,
                               [&](const std::string& path) { return is_file_of(runtime, path); });
  });
  return found == kRuntimes.end() ? nullptr : found;
}

const Runtime* recognise_runtime(const model::Processes& processes, model::ProcessId process) {
  if (!processes[process].sampled && !processes[process].has_children) return nullptr;
  if (processes[process].name == "perf") return nullptr;  // It links CPython, for its scripts.
  const auto* found = std::ranges::find_if(kRuntimes, [&](const Runtime& runtime) {
    return processes.has_mapping(process, [&](const model::Mapping& mapping) {
      return mapping.executable && mapping.path != "//anon" && is_file_of(runtime, mapping.path);
    });
  });
  return found == kRuntimes.end() ? nullptr : found;
}

bool may_have_trampolines(const model::Processes& processes, model::ProcessId process) {
  return processes.has_mapping(process, [](const model::Mapping& mapping) {
    if (!mapping.executable || mapping.path.find("python") == std::string_view::npos) return false;
    const Runtime* runtime = runtime_among(std::array{std::string(mapping.path)});
    return runtime && runtime->only_interprets && runtime->has_support;
  });
}

std::optional<Switch> find_switch(const Runtime& runtime, const std::vector<std::string>& command) {
  if (command.empty()) return std::nullopt;
  const std::span<const std::string> words = std::span(command).subspan(1);  // after perf's name
  const auto found = std::ranges::find_if(
      words, [&](const std::string& word) { return matches(runtime.switches, word); });
  if (found == words.end()) return std::nullopt;

  // It may lie in a script or a list, whose other words may be secret.
  std::string its_part = *found;
  for (const std::string_view part : split(*found, " \t\n;")) {
    if (its_part == *found && matches(runtime.switches, std::string(part))) its_part = part;
  }

  // The program is known by its name without a version too.
  const auto program = std::find_if(words.begin(), found, [&](const std::string& word) {
    return std::ranges::any_of(kRuntimes, [&](const Runtime& row) {
      return row.name == runtime.name && is_file_of(row, word);
    });
  });
  if (program == found) return Switch{its_part, ""};
  const std::span<const std::string> between(program + 1, found);
  const auto end = end_of_options(runtime, between);
  return Switch{its_part, end == between.end() ? "" : *end};
}

const Interpreter* find_interpreter(std::string_view symbol) {
  const auto* found = std::ranges::find(kInterpreters, symbol, &Interpreter::symbol);
  return found == kInterpreters.end() ? nullptr : found;
}

}  // namespace jitinject::jit
