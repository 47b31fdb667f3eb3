#include "jit/recognition.h"

namespace jitinject::jit {

using runtimes::Runtime;

std::vector<const Runtime*> recognise_runtimes(const model::Processes& processes,
                                               model::ProcessId process) {
  if (!processes[process].sampled && !processes[process].has_children) return {};
  if (processes[process].name == "perf") return {};  // It links CPython, for its scripts.
  std::vector<const Runtime*> found;
  for (const Runtime& runtime : runtimes::all()) {
    const bool is_mapped = processes.has_mapping(process, [&](const model::Mapping& mapping) {
      return mapping.executable && mapping.path != "//anon" && is_file_of(runtime, mapping.path);
    });
    if (is_mapped) found.push_back(&runtime);
  }
  return found;
}

bool may_have_trampolines(const model::Processes& processes, model::ProcessId process) {
  return processes.has_mapping(process, [](const model::Mapping& mapping) {
    if (!mapping.executable || mapping.path.find("python") == std::string_view::npos) return false;
    const Runtime* runtime = runtimes::runtime_among(std::array{std::string(mapping.path)});
    return runtime && runtime->only_interprets && runtime->has_support;
  });
}

}  // namespace jitinject::jit
