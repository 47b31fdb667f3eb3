// One program serves all targets: $FUZZ_TARGET chooses.
#include <map>

#include "fuzz.h"

namespace jitinject::fuzz {
namespace {

using TryInput = void (*)(Bytes);

TryInput chosen_target() {
  const std::map<std::string_view, TryInput> targets{
      {"address_table", try_address_table},
      {"export", try_export},
      {"jitdump", try_jitdump},
      {"native_file", try_native_file},
      {"perf_map", try_perf_map},
      {"perfdata", try_perfdata},
      {"pprof", try_pprof},
      {"small_texts", try_small_texts},
      {"source_map", try_source_map},
      {"unwind_data", try_unwind_data},
      {"wasm", try_wasm},
  };
  const char* name = std::getenv("FUZZ_TARGET");
  return targets.at(name ? name : "");
}

}  // namespace
}  // namespace jitinject::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto try_input = jitinject::fuzz::chosen_target();
  try {
    jitinject::with_threads(1, [&] { try_input({data, size}); });
  } catch (const jitinject::Error& error) {
    jitinject::fuzz::require(!error.cause().empty());
  }
  return 0;
}
