#include "runtimes/roles.h"

#include <algorithm>

#include "base/text.h"
#include "preload/protocol.h"

namespace jitinject::runtimes {
namespace {

// The texts of a FrameRules field, taken apart.
class Texts {
 public:
  explicit Texts(std::string_view list) {
    for (std::string_view text : split(list, "|")) {
      const bool is_start = text.starts_with('^');
      const bool is_end = text.ends_with('$');
      text = text.substr(is_start, text.size() - is_start - is_end);
      texts_.push_back({text, is_start, is_end});
    }
  }

  bool are_found_in(std::string_view name) const {
    return std::ranges::any_of(texts_, [&](const Entry& entry) {
      const auto& [text, is_start, is_end] = entry;
      if (is_start) return is_end ? name == text : name.starts_with(text);
      return is_end ? name.ends_with(text) : name.find(text) != std::string_view::npos;
    });
  }

 private:
  struct Entry {
    std::string_view text;
    bool is_start;
    bool is_end;
  };

  std::vector<Entry> texts_;
};

// These serve the runtimes that have no rules of their own, and add to those of the others.
constexpr FrameRules kGeneral{
    .library_files =
        "/node_modules/|/vendor/|/gems/|/lib/ruby/|/share/julia/|^/usr/lib/|^/usr/share/|"
        // These and the names are of WebAssembly guests, which any engine may run.
        "^/rustc/|/src/rustc-|/rustlib/src/|^/rust/deps/|cargo/registry/|cargo/git/checkouts/|"
        "wasi-libc|wasi-sysroot/|^wasisdk:|libc-top-half/|libc-bottom-half/|"
        "dlmalloc/src/|/libcxx/|/libcxxabi/|/compiler-rt/|^/emsdk/|"
        "/emscripten/system/|/emscripten/cache/|^/usr/include/|/include/c++/|/lib/clang/",
    .library_names =
        "^core::|^std::|^alloc::|^<core::|^<std::|^<alloc::|^hashbrown::|^dlmalloc::|"
        "^__rust|^__rdl_|^compiler_builtins::",
    .gc =
        "^gc_|_gc_|garbage_collect|Scaveng|::Heap::collect|MarkedBlock|SlotVisitor|GCMarker|^sgen_",
    .compiler =
        "^llvm::|::DFG::|::B3::|::FTL::|^JSC::JIT::|yjit::|^zend_jit_compile|^zend_compile|"
        "asmjit::|Compiler|^lj_asm|^lj_record|^tb_gen_code|^mono_jit_compile"};

// The C library and its companions, which are at the root of every stack and the leaf of every
// wait.
constexpr std::string_view kSystemFiles =
    "/libc.so|/libc-|/ld-|/libm.so|/libm-|/libpthread|/libdl|/librt|/libstdc++|/libc++|/"
    "libgcc_s|^[";
// A static program has those in its own file.
constexpr std::string_view kSystemNames =
    "^_start$|^__libc_|^__GI_|^start_thread$|^clone3$|^__clone|^pthread_|^__pthread_|^___pthread_|"
    "^__lll_|^__new_sem_|^sem_|futex|^syscall$|syscall_cancel|nanosleep$|^usleep$|^sleep$|^pause$|"
    "^epoll_|^poll$|^ppoll$|^select$|^read$|^write$|^wait4$|^std::";
constexpr std::string_view kLibraryFolders = "/lib/|/lib32/|/lib64/|/node_modules/|/gems/";

struct Rules {
  Rules(const Runtime* its_runtime, const FrameRules& own)
      : runtime(its_runtime),
        library_files(own.library_files),
        library_names(own.library_names),
        modules(own.modules),
        files(own.files),
        namespaces(own.namespaces),
        frames{{{Role::kProfiling, Texts(own.profiling)},
                {Role::kGc, Texts(own.gc.empty() ? kGeneral.gc : own.gc)},
                {Role::kCompiler, Texts(own.gc.empty() ? kGeneral.compiler : own.compiler)},
                {Role::kEventLoop, Texts(own.event_loop)},
                {Role::kGlue, Texts(own.glue)},
                {Role::kOperation, Texts(own.operations)}}},
        threads{{{Role::kGc, Texts(own.gc_threads)},
                 {Role::kCompiler, Texts(own.compiler_threads)},
                 {Role::kRuntime, Texts(own.service_threads)}}} {}

  const Runtime* runtime;
  Texts library_files;
  Texts library_names;
  Texts modules;
  Texts files;
  Texts namespaces;
  std::array<std::pair<Role, Texts>, 6> frames;  // The first that matches wins.
  std::array<std::pair<Role, Texts>, 3> threads;
};

const std::vector<Rules>& all_rules() {
  static const std::vector<Rules> rules = [] {
    std::vector<Rules> made;
    for (const Runtime& runtime : all()) made.emplace_back(&runtime, runtime.frames);
    return made;
  }();
  return rules;
}

// Those of the runtime, or of all if it is null.
std::span<const Rules> rules_for(const Runtime* runtime) {
  return runtime ? std::span(all_rules()).subspan(runtime - all().data(), 1) : all_rules();
}

std::optional<Role> first_match(std::span<const std::pair<Role, Texts>> table,
                                std::string_view name) {
  for (const auto& [role, texts] : table) {
    if (texts.are_found_in(name)) return role;
  }
  return std::nullopt;
}

}  // namespace

Role role_of_jit_code(const Function& function, const Runtime* runtime) {
  static const Texts library_files(kGeneral.library_files);
  static const Texts library_names(kGeneral.library_names);
  const bool is_of_program = function.role == Role::kProgram;
  if (!function.has_name || (!is_of_program && function.role != Role::kRuntime))
    return function.role;
  for (const Rules& rules : rules_for(runtime)) {
    if (!is_of_program) {
      // Without a runtime, only a builtin's own mark says whose it is.
      if (runtime || rules.namespaces.are_found_in(function.name))
        return first_match(rules.frames, function.name).value_or(Role::kRuntime);
    } else if (rules.modules.are_found_in(function.file) ||
               rules.modules.are_found_in(function.name)) {
      return Role::kModule;
    } else if (rules.library_files.are_found_in(function.file) ||
               rules.library_names.are_found_in(function.name)) {
      return Role::kLibrary;
    }
  }
  const bool is_of_library =
      library_files.are_found_in(function.file) || library_names.are_found_in(function.name);
  return is_of_program && is_of_library ? Role::kLibrary : function.role;
}

NativeFile::NativeFile(std::string_view path) {
  static const Texts system_files(kSystemFiles);
  static const Texts library_folders(kLibraryFolders);
  for (const Rules& rules : all_rules()) {
    if (!runtime_ && (is_file_of(*rules.runtime, path) || rules.files.are_found_in(path)))
      runtime_ = rules.runtime;
  }
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const bool is_shared = name.find(".so") != std::string_view::npos || name.ends_with(".node");
  // Our own library only passes the program's calls on to the C library.
  if (system_files.are_found_in(path) || name == preload::kLibraryName) {
    runtime_ = nullptr;
    role_ = Role::kSystem;
  } else if (is_shared && library_folders.are_found_in(path)) {
    role_ = Role::kLibrary;
  }
}

Role NativeFile::role_of(const Function& function) const {
  static const Texts system_names(kSystemNames);
  if (role_ == Role::kSystem) return role_;
  const std::string_view name = function.has_name ? std::string_view(function.name) : "";
  if (runtime_)
    return first_match(rules_for(runtime_).front().frames, name).value_or(Role::kRuntime);
  // A program may have a runtime linked into it.
  for (const Rules& rules : all_rules()) {
    if (rules.namespaces.are_found_in(name))
      return first_match(rules.frames, name).value_or(Role::kRuntime);
  }
  return system_names.are_found_in(name) ? Role::kSystem : role_;
}

std::optional<Role> role_of_thread(std::string_view name, const Runtime* runtime) {
  for (const Rules& rules : rules_for(runtime)) {
    if (const std::optional<Role> role = first_match(rules.threads, name)) return role;
  }
  return std::nullopt;
}

}  // namespace jitinject::runtimes
