#include "pprof/first_version.h"

#include "base/text.h"

namespace jitinject::pprof {
namespace {

using profile::Module;

CodeKind kind_of(const Module& module, u64 address, std::string_view name) {
  if (module.path == Module::kJit) return CodeKind::kJit;
  if (module.path == Module::kUnknown)
    return name == "[cut]" ? CodeKind::kMarker : CodeKind::kUnknown;
  const bool is_kernel =
      address > INT64_MAX || module.path.starts_with("[kernel") || module.path.ends_with(".ko");
  return is_kernel ? CodeKind::kKernel : CodeKind::kNative;
}

// What the kernel and perf call memory that JIT code runs in, without the folder.
bool names_jit_memory(std::string_view name) {
  return name.starts_with('[') || name.starts_with("memfd:") || name.starts_with("jitted-") ||
         name.ends_with(" (deleted)") || name.starts_with("SYSV") || name == "zero" ||
         name.starts_with("anon_hugepage");
}

// Unnamed code is FILE+0xOFFSET. A JIT may write such a symbol too, as QEMU's main+0x1c.
bool is_unnamed(std::string_view name, CodeKind kind, const Module& module) {
  if (kind == CodeKind::kUnknown) return true;
  const size_t plus = name.rfind("+0x");
  if (plus == std::string_view::npos || !parse_hex(name.substr(plus + 1))) return false;
  const std::string_view file = name.substr(0, plus);
  return kind == CodeKind::kJit ? names_jit_memory(file) : module.path.ends_with(file);
}

}  // namespace

bool infer_facts(profile::Code& code, const Module& module, u64 address, std::string_view name,
                 std::string_view origin) {
  code.kind = kind_of(module, address, name);
  code.has_name = !is_unnamed(name, code.kind, module);
  if (code.kind == CodeKind::kJit) return true;
  code.is_plt_stub = name.ends_with("@plt") && !code.symbol.ends_with("@plt");
  code.start = parse_hex(origin).value_or(0);
  return false;
}

}  // namespace jitinject::pprof
