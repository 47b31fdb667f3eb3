// Reads a JIT's symbol by the rules of the runtime that wrote it. Where the runtime is null,
// because it is not known, every runtime's rules are tried.
#pragma once

#include "runtimes/runtimes.h"

namespace jitinject::runtimes {

// Which of a process's runtimes wrote this symbol. Null if that cannot be told.
const Runtime* writer_of(std::string_view symbol, std::span<const Runtime* const> candidates);

// Nothing unless the symbol is mangled in a way that is the runtime's own.
std::optional<std::string> demangle(std::string_view symbol, const Runtime* runtime);

// The part of the symbol that is a WebAssembly guest's own name, if the runtime has added to that.
std::optional<std::string_view> guest_name_in(std::string_view symbol, const Runtime* runtime);

// The runtime that a program may have linked into itself, if the symbol has its mark. Else null.
const Runtime* linked_runtime_marked_in(std::string_view symbol);
bool fits_rule_of_another(std::string_view symbol, const Runtime& runtime);

// A demangled symbol that fits no rule is the function's name.
ParsedSymbol parse(std::string_view symbol, std::string_view first_file, const Runtime* runtime);

// What exports call code whose symbol is not in the terms of its source.
std::string respell(std::string_view symbol, const Function& function, const Runtime* runtime);

// Null unless the symbol is that of an interpreter.
const Interpreter* find_interpreter(std::string_view symbol, const Runtime* runtime);

// Such as JsonParse for Builtin:JsonParse.
std::string_view without_builtin_mark(std::string_view name);

// Whether the symbol is that of code which may make no frame and has no unwind data.
bool may_hide_its_caller(std::string_view symbol);

}  // namespace jitinject::runtimes
