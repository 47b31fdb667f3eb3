#include "inject/address_mode.h"

#include <algorithm>
#include <optional>

namespace jitinject::inject {
namespace {

using perfdata::EventLayout;

std::optional<AddressMode> mode_needed_by(const EventLayout& event) {
  const perf_event_attr& attr = event.attr;
  if (event.has(PERF_SAMPLE_AUX))
    return AddressMode{AddressMode::kAllMapped, "samples carry AUX traces"};
  if (attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_BPF_OUTPUT) {
    return AddressMode{AddressMode::kAllMapped, "the recording has off-CPU samples"};
  }
  if (event.has(PERF_SAMPLE_BRANCH_STACK) &&
      !(attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)) {
    return AddressMode{AddressMode::kAddressesKept, "samples have branch stacks"};
  }
  if (perfdata::is_branch_trace(attr))
    return AddressMode{AddressMode::kAddressesKept, "the recording is a branch trace (BTS)"};
  if (event.has(PERF_SAMPLE_REGS_INTR))
    return AddressMode{AddressMode::kAddressesKept, "samples have interrupt registers"};
  // --call-graph dwarf always asks for data addresses, though nobody looks at them.
  if (event.has(PERF_SAMPLE_DATA_SRC) && !event.has(PERF_SAMPLE_STACK_USER)) {
    return AddressMode{AddressMode::kAddressesKept, "samples describe memory accesses"};
  }
  return std::nullopt;
}

}  // namespace

AddressMode choose_address_mode(const recording::Recording& recording, bool keep_addresses) {
  if (recording.scan().has_aux_trace)
    return {AddressMode::kAllMapped, "the recording has an AUX trace"};
  AddressMode mode;
  if (keep_addresses) mode = {AddressMode::kAddressesKept, "--keep-addresses was given"};
  for (const EventLayout& event : recording.decoder().layouts()) {
    const std::optional<AddressMode> needed = mode_needed_by(event);
    if (needed && needed->kind > mode.kind) mode = *needed;
  }
  return mode;
}

}  // namespace jitinject::inject
