#include "unwind/unwinder.h"

#include <fmt/format.h>

namespace jitinject::unwind {
namespace {

const Machine& machine_of(const recording::Recording& recording, const jit::Code& code) {
  if (const Machine* machine = supported_machine(recording, code)) return *machine;
  const std::string name = recording.header().feature_text(perfdata::feature::kArch);
  throw Error(recording.input().name,
              fmt::format("recorded on {}, and only stacks of x86-64 and AArch64 can be unwound; "
                          "inject without --unwind, and perf will unwind them",
                          name.empty() ? "another machine" : name));
}

}  // namespace

bool has_user_stacks(const recording::Recording& recording) {
  return std::ranges::any_of(recording.decoder().layouts(),
                             [](const auto& event) { return has_user_stacks(event); });
}

const Machine* supported_machine(const recording::Recording& recording, const jit::Code& code) {
  const perfdata::Header& header = recording.header();
  const bool is_unknown =
      !header.feature_text(perfdata::feature::kArch).empty() && !header.target();
  return is_unknown ? nullptr : find_machine(code.target().machine);
}

Unwinder::Unwinder(const recording::Recording& recording, const jit::Code& code,
                   const model::Functions& functions, dso::DsosByMapping files)
    : files_(std::move(files)),
      context_{recording, code, functions, machine_of(recording, code), code.pointer_mask()} {
  std::map<dso::Dso*, std::shared_ptr<NativeRows>> by_file;
  for (dso::Dso* file : files_) {
    std::shared_ptr<NativeRows>& rows = by_file[file];
    if (file && !rows) rows = std::make_shared<NativeRows>(*file, context_.machine);
    context_.native_rows.push_back(rows);
  }
}

std::span<const u64> Unwinder::walk(const perfdata::Record& record, const perfdata::Sample& sample,
                                    u64 position) {
  if (!has_user_stacks(*sample.layout) || record.cpu_mode() >= PERF_RECORD_MISC_GUEST_KERNEL)
    return {};
  const u64 time = context_.recording.time_of(sample.id, position);
  return walkers_.local(context_).walk(sample, context_.code.process_of(sample.id.pid, time), time);
}

Statistics Unwinder::walks() {
  Statistics walks;
  for (const perfdata::EventLayout& event : context_.recording.decoder().layouts()) {
    if (has_user_stacks(event))
      walks.stack_size = std::max(walks.stack_size, event.attr.sample_stack_user);
  }
  const model::Mapping* mappings = context_.recording.processes().mappings().data();
  walkers_.for_each([&](const Walker& walker) {
    for (const auto& [ending, count] : walker.endings()) {
      const auto [stop, mapping] = ending;
      const std::string path(mapping ? mapping->path : "");
      walks.stops[static_cast<size_t>(stop)] += count;
      if (stop == Stop::kNoUnwindData) walks.without_data[path] += count;
      if (stop != Stop::kFileMissing || !mapping) continue;
      const bool saw_other = files_[mapping - mappings]->saw_other_build();
      (saw_other ? walks.other_build : walks.missing)[path] += count;
    }
  });
  return walks;
}

}  // namespace jitinject::unwind
