#include "inject/plan.h"

#include <algorithm>
#include <optional>

#include "perfdata/compression.h"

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

// Moves addresses unless asked not to, or the recording has others that would then not match.
AddressMode choose_address_mode(const recording::Recording& recording,
                                std::span<const EventLayout> events, bool keep_addresses) {
  if (recording.scan().has_aux_trace)
    return {AddressMode::kAllMapped, "the recording has an AUX trace"};
  AddressMode mode;
  if (keep_addresses) mode = {AddressMode::kAddressesKept, "--keep-addresses was given"};
  for (const EventLayout& event : events) {
    const std::optional<AddressMode> needed = mode_needed_by(event);
    if (needed && needed->kind > mode.kind) mode = *needed;
  }
  return mode;
}

}  // namespace

Plan choose_plan(const session::Session& session, std::span<const EventLayout> events,
                 const Options& options, bool output_is_stream) {
  const std::optional<int> level = session.recording().header().compression_level();
  Plan plan{
      Plan::kSurveyFirst, choose_address_mode(session.recording(), events, options.keep_addresses),
      options.compression.value_or(level ? std::clamp(*level, 1, perfdata::Compressor::max_level())
                                         : 0)};
  // A stream has its build ids first, so the samples must be read before it begins.
  const bool needs_survey = output_is_stream && options.native_build_ids != NativeBuildIds::kNone;
  if (session.code().index().sets().empty() && !needs_survey) {
    plan.strategy = Plan::kCopy;
  } else if (plan.addresses.kind != AddressMode::kMoved) {
    plan.strategy = Plan::kKeepAddresses;
  } else if (!output_is_stream && plan.compression_level == 0) {
    plan.strategy = Plan::kOnePass;
  }
  return plan;
}

Plan fallback_for(Plan plan) {
  if (plan.strategy == Plan::kOnePass) {
    plan.strategy = Plan::kSurveyFirst;
  } else {
    plan.strategy = Plan::kKeepAddresses;
    plan.addresses = {AddressMode::kAddressesKept,
                      "no part of the address space is free for the image"};
  }
  return plan;
}

}  // namespace jitinject::inject
