#include "jit/runtimes.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace jitinject::jit {
namespace {

// The first match wins, so runtimes that get embedded come before those that embed them.
constexpr std::array kRuntimes{
    Runtime{"wasmtime",
            {"wasmtime", "*libwasmtime*.so"},
            "--profile=jitdump",
            "put --profile=jitdump before the module (up to release 7: --jitdump), or set "
            "Config::profiler"},
    Runtime{"the JVM",
            {"libjvm.so", "java"},
            "-XX:+DumpPerfMapAtExit",
            "add -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer, "
            "or for a "
            "jitdump -agentpath:libperf-jvmti.so"},
    Runtime{".NET",
            {"libcoreclr.so", "memfd:doublemapper*"},
            "",
            "set DOTNET_PerfMapEnabled=1 (with .NET 10 also DOTNET_PerfMapStubGranularity=2)"},
    Runtime{"node",
            {"node", "nodejs", "libnode.so*"},
            "--perf-prof",
            "put --perf-prof before the script, or in NODE_OPTIONS"},
    Runtime{
        "deno", {"deno"}, "--v8-flags=--perf-prof", "put --v8-flags=--perf-prof before the script"},
    Runtime{"bun", {"bun"}, "", "set BUN_JSC_useJITDump=1"},
    Runtime{"Erlang", {"beam.smp"}, "", "add +JPperf true"},
    Runtime{"Julia", {"libjulia-codegen.so*"}, "", "set ENABLE_JITPROFILING=1"},
    Runtime{"PHP",
            {"opcache.so", "php", "php[0-9]*"},
            "opcache.jit_debug",
            "add -d opcache.jit_debug=0x20"},
    Runtime{"Dart",
            {"dartvm", "dart"},
            "--generate-perf-jitdump",
            "put --generate-perf-jitdump before the script"},
    Runtime{"Ruby",
            {"ruby", "ruby[0-9]*", "libruby*.so*"},
            "--yjit-perf",
            "add --yjit --yjit-perf (3.3 or later)"},
    Runtime{"PostgreSQL", {"llvmjit.so"}, "", "set jit_profiling_support=on when connecting"},
    Runtime{"QEMU", {"qemu-*"}, "-jitdump", "add -jitdump or -perfmap (8.0 or later)"},
    Runtime{"LuaJIT", {"luajit*", "libluajit*.so*"}, "", "rebuild it with -DLUAJIT_USE_PERFTOOLS"},
    Runtime{"CPython",
            {"python3*", "libpython3*", "python"},
            "perf_jit",
            "put -X perf_jit before the script (3.12: -X perf)"},
};

bool is_file_of(const Runtime& runtime, std::string_view path) {
  const std::string file_name(path.substr(path.rfind('/') + 1));
  return std::ranges::any_of(runtime.files, [&](const char* pattern) {
    return pattern && fnmatch(pattern, file_name.c_str(), 0) == 0;
  });
}

}  // namespace

const Runtime* recognise_runtime(const model::Processes& processes, model::ProcessId process) {
  if (!processes[process].sampled && !processes[process].has_children) return nullptr;
  const auto* found = std::ranges::find_if(kRuntimes, [&](const Runtime& runtime) {
    return processes.has_mapping(process, [&](const model::Mapping& mapping) {
      return mapping.executable && mapping.path != "//anon" && is_file_of(runtime, mapping.path);
    });
  });
  return found == kRuntimes.end() ? nullptr : found;
}

std::string misplaced_flag(const Runtime& runtime, const std::vector<std::string>& command_line) {
  const auto program = std::ranges::find_if(
      command_line, [&](const std::string& word) { return is_file_of(runtime, word); });
  if (runtime.flag.empty() || program == command_line.end()) return "";
  const auto flag = std::find_if(program, command_line.end(), [&](const std::string& word) {
    return word.starts_with(runtime.flag);
  });
  if (flag == command_line.end()) return "";
  const auto end_of_options = std::find_if(program + 1, flag, [](const std::string& word) {
    return word == "--" || !word.starts_with('-');
  });
  if (end_of_options == flag) return "";
  return fmt::format(
      "The recorded command has {} after {}, where it is an argument for the script and {} does "
      "not see it. ",
      *flag, *end_of_options == "--" ? "`--`" : "the script (" + *end_of_options + ")",
      runtime.name);
}

}  // namespace jitinject::jit
