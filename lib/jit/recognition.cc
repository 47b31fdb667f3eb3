#include "jit/recognition.h"

namespace jitinject::jit {
namespace {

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

}  // namespace

const std::vector<const Runtime*>& ProcessRuntimes::find(model::ProcessId process) {
  std::vector<model::ProcessId> lineage;
  for (std::optional id = process; id && !known_.contains(*id); id = processes_[*id].forked_from)
    lineage.push_back(*id);
  for (; !lineage.empty(); lineage.pop_back()) {
    std::vector<const Runtime*> own = recognise_runtimes(processes_, lineage.back());
    const std::optional<model::ProcessId> parent = processes_[lineage.back()].forked_from;
    if (own.empty() && parent) own = at(*parent);
    known_[lineage.back()] = std::move(own);
  }
  return at(process);
}

bool may_have_trampolines(const model::Processes& processes, model::ProcessId process) {
  return processes.has_mapping(process, [](const model::Mapping& mapping) {
    if (!mapping.executable || mapping.path.find("python") == std::string_view::npos) return false;
    const Runtime* runtime = runtimes::runtime_among(std::array{std::string(mapping.path)});
    return runtime && runtime->only_interprets && runtime->has_support;
  });
}

}  // namespace jitinject::jit
