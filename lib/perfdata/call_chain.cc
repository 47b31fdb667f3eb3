#include "perfdata/call_chain.h"

namespace jitinject::perfdata {

ChainParts split_chain(const Record& record, const Sample& sample) {
  constexpr size_t kEntry = sizeof(u64);
  const auto first_entry = [](Bytes entries) { return load<u64>(entries.data()); };
  ChainParts parts;
  Bytes rest = sample.chain;
  // Without a marker, perf takes frames to be the user's.
  while (!rest.empty()) {
    const u64 marker = first_entry(rest);
    if (marker != PERF_CONTEXT_USER && marker != PERF_CONTEXT_KERNEL && marker != PERF_CONTEXT_HV)
      break;
    rest = rest.subspan(kEntry);
    if (marker == PERF_CONTEXT_USER) break;

    size_t size = 0;
    while (size < rest.size() && !is_context_marker(first_entry(rest.subspan(size))))
      size += kEntry;
    if (marker == PERF_CONTEXT_KERNEL) parts.kernel = rest.first(size);
    rest = rest.subspan(size);
  }

  if (rest.size() == 2 * kEntry && first_entry(rest) == kContextUserDeferred) {
    parts.cookie = first_entry(rest.subspan(kEntry));
  } else if (record.cpu_mode() < PERF_RECORD_MISC_GUEST_KERNEL) {
    parts.user = rest;
  }
  return parts;
}

std::optional<RegisterNumbers> register_numbers(u16 machine) {
  switch (machine) {
    case EM_386:
    case EM_X86_64:
      return RegisterNumbers{.ip = 8, .sp = 7, .fp = 6, .link = std::nullopt};
    case EM_AARCH64:
      return RegisterNumbers{.ip = 32, .sp = 31, .fp = 29, .link = 30};
    case EM_ARM:
      return RegisterNumbers{.ip = 15, .sp = 13, .fp = 11, .link = 14};
    case EM_RISCV:
      return RegisterNumbers{.ip = 0, .sp = 2, .fp = 8, .link = 1};
    case EM_LOONGARCH:
      return RegisterNumbers{.ip = 0, .sp = 3, .fp = 22, .link = 1};
    case EM_PPC64:
      return RegisterNumbers{.ip = 32, .sp = 1, .fp = 31, .link = 36};
    default:
      return std::nullopt;
  }
}

}  // namespace jitinject::perfdata
