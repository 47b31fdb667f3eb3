// CPython. From 3.12 it can give each function a trampoline, which shows in call chains.
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::cpython {
namespace {

// CPython's dump is buffered, and lost if a signal ends the process. Its map is written line by
// line.
constexpr Setting kPythonMap{"PYTHONPERFSUPPORT", "1"};
constexpr std::string_view kPythonIgnores = "CPython ignores the variable under -E and -I.";
constexpr std::string_view kPythonHarm =
    "CPython's support takes room on the C stack for each Python call, so deep recursion can fail";

// py::Class.method:/a/w.py
std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  if (!take_front(text, "py::")) return std::nullopt;
  const size_t colon = text.find(':');
  if (colon == kNowhere) return std::nullopt;
  return named(text.substr(0, colon), {}, text.substr(colon + 1));
}

constexpr FrameRules kFrames{
    .library_files = "/lib/python3|/lib64/python3|/site-packages/|/dist-packages/",
    .modules = "^<frozen ",
    .namespaces = "^_Py|^Py_|^PyObject_|^PyEval_",
    .profiling = "^PyUnstable_WritePerfMap|^PyUnstable_PerfMap|^perf_map_|^new_code_arena",
    .gc = "^gc_collect|^_PyGC_Collect|^_Py_RunGC|^PyGC_Collect",
    .compiler = "^_PyAST_Compile|^_PyPegen_run|^_PyParser_AST|^_PyOptimizer_Optimize",
    .glue =
        "^_PyEval_|^PyEval_Eval|^_TAIL_CALL_|ectorcall|MakeTpCall|^PyObject_Call|^_PyObject_Call|^_"
        "PyObject_FastCall|"
        "^cfunction_|^type_call|^slot_|^gen_|^py_trampoline|^_Py_HandlePending|^_Py_Call|^_PyCall|^"
        "_Py_BuiltinCall|StackRef",
    .operations =
        "^Py|^_Py|dealloc|^long_|^float_|^unicode_concat|iter_next|^enum_|^range_|richcompare|_"
        "subscript|"
        "^list_resize|^insertdict|^binary_op|^pymalloc|^object_new"};

constexpr std::array kAll{
    Runtime{.name = "CPython",
            .files = {"*python3.[0-9]", "*python3.[0-9][!0-9]*", "*python3.1[01]*"},
            .remedy = "use 3.12 or later",
            .has_support = false,
            .only_interprets = true,
            .callers = Runtime::kUserStacks,
            .embedding = Runtime::kEmbedsOthers,
            .frames = kFrames},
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
            .callers = Runtime::kUserStacks,
            .embedding = Runtime::kEmbedsOthers,
            .symbols = {.parse = parse_symbol, .are_marked = true},
            .frames = kFrames},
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
            .callers = Runtime::kUserStacks,
            .embedding = Runtime::kEmbedsOthers,
            .symbols = {.parse = parse_symbol, .are_marked = true},
            .frames = kFrames},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::cpython
