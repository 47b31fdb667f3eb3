#include "profile/identity.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "dso/demangle.h"
#include "runtimes/jvm.h"
#include "runtimes/symbol_text.h"
#include "runtimes/symbols.h"

namespace jitinject::profile {
namespace {

using runtimes::FirstFile;
using runtimes::ParsedSymbol;

// Compilers and runtimes write ./a.c and src/../a.c for one file. A URL is no path.
void normalise(std::string& path) {
  const bool may_change =
      path.find("./") != std::string::npos || path.find("//") != std::string::npos;
  if (may_change && path.find("://") == std::string::npos)
    path = std::filesystem::path(path).lexically_normal();
}

Role role_of(CodeKind kind) {
  constexpr std::array kRoles{Role::kProgram, Role::kProgram, Role::kKernel,
                              Role::kUnknown, Role::kMarker,  Role::kProgram};
  return kRoles[static_cast<size_t>(kind)];
}

// All unnamed code of a file is one function. Offsets mean nothing in another build, and a row for
// each would bury their sum.
Function unnamed_code(const Code& code, const Module& module) {
  std::string file = code.symbol.substr(0, code.symbol.rfind("+0x"));
  if (const size_t version = file.find(".so."); version != std::string::npos)
    file.resize(version + 3);
  return {.name = file.starts_with('[') ? file : '[' + file + ']',
          .file = module.path.starts_with('/') ? module.path : "",
          .kind = code.kind,
          .role = role_of(code.kind),
          .has_name = false};
}

// C++ overloads differ in their mangled names. Rust's do too, but only by a hash of the build.
void add_overload(std::string_view symbol, Function& function) {
  if (symbol.starts_with("_Z") && runtimes::rust_hash_in(symbol).empty())
    function.signature = symbol.substr(0, symbol.find('.'));
}

// A program that has a runtime linked into it maps no file of that runtime. The symbols of its
// trampolines give it away.
void find_linked_runtime(Draft& draft) {
  const auto lacks_runtime = [](const Code& code) {
    return code.kind == CodeKind::kJit && code.has_name && !code.runtime;
  };
  const runtimes::Runtime* linked = nullptr;
  for (const Code& code : draft.codes) {
    if (!linked && lacks_runtime(code)) linked = runtimes::linked_runtime_marked_in(code.symbol);
  }
  if (!linked) return;
  parallel_for_slow(draft.codes.size(), [&](u32 number) {
    Code& code = draft.codes[CodeId{number}];
    if (lacks_runtime(code) && (runtimes::linked_runtime_marked_in(code.symbol) ||
                                !runtimes::fits_rule_of_another(code.symbol, *linked)))
      code.runtime = linked;
  });
}

// The symbol without what a WebAssembly engine has added to it.
std::string_view own_name_of(const Code& code) {
  if (code.kind != CodeKind::kJit) return code.symbol;
  return runtimes::guest_name_in(code.symbol, code.runtime).value_or(code.symbol);
}

void demangle(Code& code, const dso::Demangler& demangle_native) {
  if (!code.has_name) return;
  std::optional<std::string> name;
  if (const std::string_view own = own_name_of(code); own.size() != code.symbol.size())
    name = with_part(code.symbol, own, demangle_native(own));
  if (code.kind == CodeKind::kJit) {
    if (auto by_runtime = runtimes::demangle(name ? *name : code.symbol, code.runtime))
      name = std::move(by_runtime);
  }
  if (!name) name = demangle_native(code.symbol);
  if (code.is_plt_stub) *name += "@plt";
  if (*name != code.symbol) code.demangled = printable(*name);
}

// Keeps apart a guest's namesakes: the instances of a generic, and the functions of two modules.
void add_guest_variant(const Code& code, Function& function) {
  const std::string_view hash = runtimes::rust_hash_in(own_name_of(code));
  if (code.is_compiled_once() && function.role == Role::kProgram) {
    const u64 digest = hash_bits(hash_of(hash, code.code_hash, code.size), 32);
    function.variant = fmt::format("{:08x}", digest);
  } else if (!hash.empty()) {
    function.variant = hash;
  }
}

ParsedSymbol parse(const Code& code, const Records& records) {
  const Module& module = records.modules[code.module];
  if (!code.has_name) return {unnamed_code(code, module), {}, FirstFile::kUnrelated};
  ParsedSymbol parsed;
  Function& function = parsed.function;
  if (code.kind == CodeKind::kJit) {
    parsed = runtimes::parse(code.name(), records.files[code.first_file], code.runtime);
    add_guest_variant(code, function);
  } else {
    function = {.name = code.name(),
                .file = code.kind == CodeKind::kUnseen ? "" : module.path,
                .variant = code.start ? fmt::format("{:#x}", code.start) : "",
                .kind = code.kind,
                .role = role_of(code.kind)};
  }
  add_overload(own_name_of(code), function);
  if (!function.file.empty() || function.line != 0) parsed.first_file = FirstFile::kUnrelated;
  return parsed;
}

// The symbol keeps the tier.
void apply_declaration(const Function& declared, Code& code, ParsedSymbol& parsed) {
  parsed.function = declared;
  parsed.first_file = FirstFile::kUnrelated;
  code.demangled = runtimes::respell(code.symbol, declared, code.runtime);
}

// DWARF's name lacks the namespaces, which the mangled one has. Rust's older mangling lacks a
// generic's arguments in turn.
Function parse_declared(Function function, const dso::Demangler& demangle_native) {
  normalise(function.file);
  const std::string mangled = function.signature;
  // The classes that the JVM makes for lambdas only pass calls on, and are not told apart.
  if (std::optional<Function> method = runtimes::jvm::parse_method(mangled)) {
    function.name = std::move(method->name);
    function.signature = std::move(method->signature);
    return function;
  }
  const std::string qualified = demangle_native(mangled);
  if (qualified == mangled) return function;
  const size_t arguments = std::min(function.name.find('<'), function.name.size());
  function.signature =
      runtimes::rust_hash_in(mangled).empty() ? "" : function.name.substr(arguments);
  function.name = printable(qualified);
  add_overload(mangled, function);
  return function;
}

Function parse_inlined(const Function& drafted, const dso::Demangler& demangle_native) {
  if (drafted.kind == CodeKind::kJit) return parse_declared(drafted, demangle_native);
  const std::string& symbol = drafted.name;
  Function function{.name = symbol.empty() ? "[inlined]" : printable(demangle_native(symbol)),
                    .kind = CodeKind::kNative,
                    .role = Role::kProgram};
  add_overload(symbol, function);
  return function;
}

}  // namespace

Identities identify(Draft& draft) {
  for (const FileId id : draft.files.ids()) normalise(draft.files[id]);
  find_linked_runtime(draft);
  std::vector<std::string_view> symbols;
  symbols.reserve(draft.codes.size() + draft.functions.size());
  for (const Code& code : draft.codes) symbols.push_back(own_name_of(code));
  for (const Function& function : draft.functions)
    symbols.emplace_back(function.kind == CodeKind::kJit ? function.signature : function.name);
  const dso::Demangler demangler(symbols);

  Identities identities{ById<CodeId, ParsedSymbol>(draft.codes.size()),
                        ById<FunctionId, Function>(draft.functions.size())};
  parallel_for_slow(draft.functions.size(), [&](u32 number) {
    const FunctionId id{number};
    identities.inlined[id] = parse_inlined(draft.functions[id], demangler);
  });
  parallel_for_slow(draft.codes.size(), [&](u32 number) {
    Code& code = draft.codes[CodeId{number}];
    ParsedSymbol& parsed = identities.of_codes[CodeId{number}];
    demangle(code, demangler);
    parsed = parse(code, draft);
    if (code.declared) apply_declaration(identities.inlined[*code.declared], code, parsed);
  });
  return identities;
}

Function inlined_in(const Module& module, Function function) {
  if (function.kind != CodeKind::kJit) function.file = module.path;
  return function;
}

void borrow_files(const Records& records, const ById<CodeId, ParsedSymbol*>& parsed) {
  constexpr FileId kSeveral{UINT32_MAX};
  const auto may_borrow = [&](CodeId id) {
    return parsed[id]->first_file != FirstFile::kUnrelated;
  };
  const auto can_lend = [&](CodeId id) {
    return may_borrow(id) && records.codes[id].first_file != kNoFile;
  };
  if (std::ranges::none_of(parsed.ids(), can_lend)) return;

  Interner<Function> namesakes;
  ById<CodeId, u32> namesakes_of(parsed.size());
  std::vector<FileId> files;  // for each group of namesakes, the one that their lines agree on
  for (const CodeId id : parsed.ids()) {
    if (!may_borrow(id)) continue;
    namesakes_of[id] = namesakes.add(parsed[id]->function);
    files.resize(namesakes.size(), kNoFile);
    FileId& file = files[namesakes_of[id]];
    const FileId own = records.codes[id].first_file;
    if (can_lend(id)) file = file == kNoFile || file == own ? own : kSeveral;
  }
  for (const CodeId id : parsed.ids()) {
    if (!may_borrow(id)) continue;
    FileId file = files[namesakes_of[id]];
    if (file == kSeveral)
      file =
          parsed[id]->first_file == FirstFile::kIsItsOwn ? records.codes[id].first_file : kNoFile;
    parsed[id]->function.file = records.files[file];
  }
}

}  // namespace jitinject::profile
