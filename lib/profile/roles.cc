#include "profile/roles.h"

#include "runtimes/roles.h"
#include "runtimes/symbols.h"

namespace jitinject::profile {
namespace {

// V8 can give each interpreted function a name of its own. If it did, what still has the
// interpreter's name is the runtime's built-in JavaScript, and not the program.
bool names_interpreted_code(const Profile& profile) {
  return std::ranges::any_of(profile.codes, [&](const Code& code) {
    return profile.tiers[code.tier].rank == Tier::kInterpreted;
  });
}

bool is_found_in(const std::vector<Pattern>& patterns, const Function& function) {
  return std::ranges::any_of(patterns, [&](const Pattern& pattern) {
    return pattern.is_found_in(function.name) || pattern.is_found_in(function.file);
  });
}

}  // namespace

void assign_roles(Profile& profile) {
  ById<ModuleId, runtimes::NativeFile> files;
  for (const Module& module : profile.modules) files.append(runtimes::NativeFile(module.path));
  ById<FunctionId, const Code*> codes(profile.functions.size());  // any one of each function
  for (const Code& code : profile.codes) codes[code.function] = &code;
  for (const Location& location : profile.locations) {
    for (const Frame& frame : location.inlined) {
      if (!codes[frame.function]) codes[frame.function] = &profile.codes[location.code];
    }
  }
  const bool has_named_interpreted = names_interpreted_code(profile);

  parallel_for_slow(codes.size(), [&](u32 number) {
    Function& function = profile.functions[FunctionId{number}];
    const Code* code = codes[FunctionId{number}];
    if (function.kind == CodeKind::kNative) function.role = files[code->module].role_of(function);
    if (function.kind == CodeKind::kJit)
      function.role = runtimes::role_of_jit_code(function, code->runtime);
    if (function.role == Role::kInterpreter && has_named_interpreted &&
        !runtimes::find_interpreter(function.name, code->runtime)->flag.empty())
      function.role = Role::kGlue;
    if (function.kind == CodeKind::kMarker) return;
    const Charging& charging = profile.charging;
    if (is_found_in(charging.program, function)) {
      function.role = Role::kProgram;
    } else if (function.is_of_program() && is_found_in(charging.library, function)) {
      function.role = Role::kLibrary;
    }
  });
}

}  // namespace jitinject::profile
