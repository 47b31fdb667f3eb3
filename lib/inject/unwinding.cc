#include "inject/unwinding.h"

#include <fmt/format.h>

#include "base/append.h"
#include "io/spool.h"
#include "perfdata/event_descriptions.h"

namespace jitinject::inject {
namespace {

using perfdata::Record;
using perfdata::Sample;

void describe_chains(perf_event_attr& attr) {
  constexpr u64 kUserState = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  if ((attr.sample_type & kUserState) != kUserState) return;
  attr.sample_type = (attr.sample_type & ~kUserState) | PERF_SAMPLE_CALLCHAIN;
  attr.sample_regs_user = 0;
  attr.sample_stack_user = 0;
  attr.exclude_callchain_user = 0;
}

void append_unwound(Buffer& out, const Record& record, const Sample& sample,
                    std::span<const u64> frames) {
  const size_t start = out.size();
  const Bytes field = sample.callchain;
  append_bytes(out, {record.bytes.data(), field.data()});
  const size_t count_at = out.size();
  append<u64>(out, 0);
  if (!frames.empty()) {
    append_bytes(out, sample.kernel_frames());
    append<u64>(out, PERF_CONTEXT_USER);
    append_bytes(out, array_bytes(frames));
  } else if (!field.empty()) {
    append_bytes(out, field.subspan(sizeof(u64)));
  }
  store<u64>(&out[count_at], ((out.size() - count_at) / sizeof(u64)) - 1);
  append_bytes(out, {std::to_address(field.end()), sample.user_state_fields.data()});
  append_bytes(
      out, {std::to_address(sample.user_state_fields.end()), std::to_address(record.bytes.end())});
  store<u16>(&out[start + offsetof(perf_event_header, size)], out.size() - start);
}

class ChainWriter final : public session::SampleConsumer {
 public:
  explicit ChainWriter(io::Spool& spool) : spool_(spool) {}

  void take(const session::ResolvedSample& sample) override {
    if (sample.fields.layout->has_user_stacks()) {
      append_unwound(records_, sample.record, sample.fields, sample.unwound);
    } else {
      take_other(sample.record);
    }
  }

  void take_other(const Record& record) override {
    append_bytes(records_, {record.bytes.data(), record.extent()});
  }

  void end_chunk() override {
    spool_.append(records_);
    records_.clear();
  }

 private:
  io::Spool& spool_;
  Buffer records_;
};

}  // namespace

void replace_stacks_by_chains(Outcome& outcome, Passes& passes) {
  session::Session& session = *outcome.session;
  if (!session.recording().has_user_stacks()) {
    outcome.warnings.emplace_back(
        "--unwind found no stack dumps. Record with `--call-graph dwarf` to get them.");
    return;
  }
  perfdata::Input input = session.recording().input();
  if (!session.unwinder()) {
    const std::string name = input.header.feature_text(perfdata::feature::kArch);
    throw Error(input.name,
                fmt::format("recorded on {}, and only stacks of x86-64 and AArch64 can be unwound; "
                            "inject without --unwind, and perf will unwind them",
                            name.empty() ? "another machine" : name));
  }

  io::Spool spool(input.name);
  const auto make_writer = [&] { return std::make_unique<ChainWriter>(spool); };
  outcome.coverage = walk_samples(
      session, {.pass = "unwind", .make_consumer = make_writer, .only_unwinds = true}, passes);
  perfdata::change_attrs(input.header, describe_chains);
  const Range all{0, spool.size()};
  input.segments = {{std::make_shared<io::InputFile>(std::move(spool).finish()), all}};
  outcome.session = std::make_unique<session::Session>(
      std::make_shared<recording::Recording>(std::move(input), passes), session, passes);
}

}  // namespace jitinject::inject
