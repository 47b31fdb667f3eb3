// Walks the user stacks among some records, and writes each walk in its stack's place.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "session/session.h"
#include "session/stack_forms.h"
#include "streaming/backlog.h"

namespace jitinject::streaming {

// A sample that still has its user stack.
struct StackAt {
  u64 offset = 0;    // among the records that it is with
  u64 position = 0;  // as recorded
};

// `file` and `offset` are what a damaged sample is blamed on.
std::vector<StackAt> find_stacks(Bytes records, u64 position, const perfdata::Decoder& decoder,
                                 std::string_view file, u64 offset);

// Records, and the stacks among them that have yet to be walked.
struct Unwalked {
  Buffer records;
  std::vector<StackAt> stacks;
};

// Any worker may use it.
class StackReplacer {
 public:
  enum class Dumps : u8 { kWhole, kGrowing };

  // The session has an unwinder.
  StackReplacer(session::Session& session, session::StackForm form, Dumps dumps);

  // While dumps are growing, leaves those stacks whose walks need code that is not described yet.
  Unwalked replace(Bytes records, std::span<const StackAt> stacks,
                   unwind::WalkCounts& counts) const;

 private:
  // Nothing if it has to wait.
  std::optional<unwind::StackWalk> walk(const perfdata::Sample& sample, u64 position) const;

  const session::Session& session_;
  unwind::Unwinder* unwinder_;
  session::StackForm form_;
  std::optional<Backlog> backlog_;
};

struct Unwound {
  std::shared_ptr<const recording::Recording> recording;
  unwind::Statistics statistics;
};

// The session's recording, with call chains in place of its user stacks.
Unwound unwind_into_chains(session::Session& session, Passes& passes);

}  // namespace jitinject::streaming
