// The tables that a profile's stacks refer to. All their text has been through printable().
//
//   a stack ─┬─> Owner                 its thread and labels
//            └─> Location ─> Code ─> Function
//                            one compilation, and the function that it is of
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/function.h"
#include "runtimes/runtime.h"

namespace jitinject::profile {

enum class ModuleId : u32 {};
enum class FileId : u32 {};
enum class TierId : u32 {};
enum class FunctionId : u32 {};
enum class CodeId : u32 {};
enum class LocationId : u32 {};
enum class OwnerId : u32 {};

// Every profile has these rows.
constexpr FileId kNoFile{0};
constexpr TierId kNoTier{0};
// These are no code. They are charged with the time that is in no function of the program.
constexpr FunctionId kNoFrames{0};
constexpr FunctionId kGcThreads{1};
constexpr FunctionId kCompilerThreads{2};
constexpr FunctionId kRuntimeThreads{3};
constexpr FunctionId kEventLoop{4};
constexpr FunctionId kStartAndExit{5};
constexpr FunctionId kProfiling{6};
constexpr FunctionId kCallersUnknown{7};
constexpr std::array<std::pair<std::string_view, Role>, 8> kRows{
    {{"[no frames]", Role::kUnknown},
     {"[GC threads]", Role::kGc},
     {"[compiler threads]", Role::kCompiler},
     {"[runtime threads]", Role::kRuntime},
     {"[event loop]", Role::kEventLoop},
     {"[start and exit]", Role::kRuntime},
     {"[profiling]", Role::kProfiling},
     {"[callers unknown]", Role::kUnknown}}};

// A mapped file. All JIT code is in one module, and so is all code outside any mapping.
struct Module {
  static constexpr std::string_view kJit = "[jit]";
  static constexpr std::string_view kUnknown = "[unknown]";

  std::string path;
  std::string build_id;  // in hexadecimal
  u64 start = 0;
  u64 end = 0;
  u64 file_offset = 0;

  size_t hash() const { return hash_of(path, start); }
  bool operator==(const Module&) const = default;
};

// One compilation of a function, or one address that has no name.
struct Code {
  // These are the facts that a recording gives and an export stores.
  std::string symbol;  // as it was written; without a name, FILE+0xOFFSET or [unknown]
  ModuleId module{};
  CodeKind kind = CodeKind::kUnknown;
  bool has_name = true;
  bool is_plt_stub = false;
  FileId first_file{};                         // of JIT code's first source line
  u64 start = 0;                               // of a native function, in its file
  const runtimes::Runtime* runtime = nullptr;  // that wrote JIT code's symbol, if that is known
  u32 code_hash = 0;                           // see hash_of_code()
  u32 size = 0;                                // of JIT code
  // If debug info knows its function better than the symbol does.
  std::optional<FunctionId> declared;

  // These follow from the facts by today's rules, so a better rule also serves an old export.
  std::string demangled;  // empty if it is the symbol
  FunctionId function{};
  TierId tier{};

  const std::string& name() const { return demangled.empty() ? symbol : demangled; }

  bool is_compiled_once() const { return runtime && runtime->symbols.compiles_once; }

  // Compilations that differ only in their code are one, which has the code of the first. That is
  // unless they must be of different functions.
  auto facts() const {
    return std::tuple_cat(
        std::tie(symbol, module, kind, has_name, is_plt_stub, first_file, start, runtime, declared),
        is_compiled_once() ? std::tuple(code_hash, size) : std::tuple(0U, 0U));
  }
  size_t hash() const {
    return hash_of(symbol, module, first_file, start, is_compiled_once() ? code_hash : 0);
  }
  bool operator==(const Code& other) const { return facts() == other.facts(); }
};

// A line of a function's source. What is not known is kNoFile or 0.
struct Frame {
  FunctionId function{};
  FileId file{};
  u32 line = 0;

  bool operator==(const Frame&) const = default;
};

// A place in some code: an instruction of native code, or a line of JIT code.
struct Location {
  CodeId code{};
  FileId file{};  // With `line`, the place in the code's own function.
  u32 line = 0;
  u64 address = 0;             // 0 for JIT code, which has no lasting one
  std::vector<Frame> inlined;  // the functions that were inlined there, innermost first

  size_t hash() const { return hash_of(code, file, line, address); }
  bool operator==(const Location&) const = default;
};

// What a thread was doing. Some recordings do not tell why it was off the CPU.
enum class State : u8 { kRunning, kBlocked, kPreempted, kOffCpu };
constexpr std::array<std::string_view, 4> kStateNames{"running", "blocked", "preempted", "off-cpu"};
constexpr std::string_view name_of(State state) { return kStateNames[static_cast<size_t>(state)]; }

// A tracepoint's field that --label names, and its value.
using Label = std::pair<std::string, std::string>;

// All that tells two stacks with the same locations apart.
struct Owner {
  u32 pid = 0;
  u32 tid = 0;
  std::string process;
  std::string thread;
  std::vector<Label> labels;
  State state = State::kRunning;
  bool is_cut = false;   // The stack lacks its outer frames.
  u64 running_time = 0;  // of the thread in the whole recording, if that has its switches
  const runtimes::Runtime* runtime = nullptr;  // of the process, if one was recognised

  size_t hash() const {
    size_t hash = hash_of(tid, thread);
    for (const auto& [field, value] : labels) hash = hash_of(hash, value);
    return hash;
  }
  bool operator==(const Owner&) const = default;
};

struct Records {
  ById<ModuleId, Module> modules;
  ById<FileId, std::string> files;
  ById<TierId, Tier> tiers;
  ById<FunctionId, Function> functions;
  ById<CodeId, Code> codes;
  ById<LocationId, Location> locations;
  ById<OwnerId, Owner> owners;

  const Code& code_at(LocationId id) const { return codes[locations[id].code]; }
  // The function that was compiled, and not one that was inlined into it.
  const Function& function_at(LocationId id) const { return functions[code_at(id).function]; }
  Frame outer_frame(const Location& location) const {
    return {codes[location.code].function, location.file, location.line};
  }
  // How many frames of the location count as calls. Inlined JIT functions do, because a JIT decides
  // anew in each run what to inline. Inlined native ones count for the function that they are in.
  u32 call_count(const Location& location) const {
    return codes[location.code].kind == CodeKind::kJit ? location.inlined.size() + 1 : 1;
  }
  // One of those, counted from the innermost.
  Frame call_at(const Location& location, u32 index) const {
    return index + 1 < call_count(location) ? location.inlined[index] : outer_frame(location);
  }
};

}  // namespace jitinject::profile
