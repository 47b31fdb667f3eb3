// Decides whose code a function is, by the runtimes' rules for frames and threads.
#pragma once

#include "runtimes/runtimes.h"

namespace jitinject::runtimes {

// Of JIT code whose symbol has been parsed. If the runtime is null, all runtimes' rules apply.
Role role_of_jit_code(const Function& function, const Runtime* runtime);

// A program or library. It is worked out once for all the functions in it.
class NativeFile {
 public:
  explicit NativeFile(std::string_view path);

  Role role_of(const Function& function) const;

 private:
  const Runtime* runtime_ = nullptr;  // that it is a part of
  Role role_ = Role::kProgram;        // of its functions, unless a rule names them
};

// kGc, kCompiler or kRuntime for a thread that the runtime keeps for itself, and else nothing.
std::optional<Role> role_of_thread(std::string_view name, const Runtime* runtime);

}  // namespace jitinject::runtimes
