#include "streaming/stream_unwinder.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <ranges>

#include "base/append.h"
#include "base/error.h"
#include "base/parallel.h"

namespace jitinject::streaming {
namespace {

// In stretches. A new session begins with cold caches, so each is given many to walk.
constexpr size_t kBatchSize = 24 * kMiB / perfdata::Unpacker::kStretchSize;
constexpr size_t kMostInMemory = 64 * kMiB / perfdata::Unpacker::kStretchSize;

// On the shelf, the records are followed by their stacks, and those by their number.
Buffer packed_for_shelf(Unwalked contents) {
  append_bytes(contents.records, array_bytes(contents.stacks));
  append<u64>(contents.records, contents.stacks.size());
  return io::PackedSpool::pack(contents.records);
}

Unwalked taken_from_shelf(Buffer block) {
  const size_t count_at = block.size() - sizeof(u64);
  std::vector<StackAt> stacks(load<u64>(&block[count_at]));
  const size_t stacks_at = count_at - array_bytes(stacks).size();
  std::memcpy(stacks.data(), &block[stacks_at], count_at - stacks_at);
  block.resize(stacks_at);
  return {std::move(block), std::move(stacks)};
}

}  // namespace

struct StreamUnwinder::Attempt {
  enum Result : u8 { kInVain, kPartlyWalked, kWalked };

  Result result = kInVain;
  Buffer bytes;  // for the shelf if it is partly walked, and otherwise for the spool
  unwind::WalkCounts counts;
};

StreamUnwinder::StreamUnwinder(const perfdata::Input& input, const session::Options& options,
                               session::StackForm form)
    : form_(form),
      recording_(input),
      session_(recording_, options),
      shelf_(input.name),
      spool_(input.name) {}

void StreamUnwinder::add(perfdata::Stretch& stretch) {
  const Range positions = recording_.add(stretch);
  std::vector<StackAt> stacks = find_stacks(stretch.records, positions.begin, recording_.decoder(),
                                            stretch.file, stretch.offset);
  Waiting waiting{spooled_at_.size(), positions.end};
  spooled_at_.emplace_back();
  if (stacks.empty()) {
    commit(std::move(waiting), {Attempt::kWalked, std::move(stretch.records)});
    return;
  }
  waiting.contents = {std::move(stretch.records), std::move(stacks)};
  arrived_.push_back(std::move(waiting));
  if (++arrivals_ >= kBatchSize && session_.is_rested()) advance();

  while (arrived_.size() > kMostInMemory) {
    const Buffer packed = packed_for_shelf(std::move(arrived_.front().contents));
    shelve(std::move(arrived_.front()), packed);
    arrived_.pop_front();
  }
  if (spare_.empty()) return;
  stretch.records = std::move(spare_.back());
  spare_.pop_back();
}

void StreamUnwinder::advance() {
  session::Session* session = nullptr;
  try {
    session = &session_.up_to_date();
  } catch (const Error&) {
    return;  // As when --dump names a process that is yet to start. If it lasts, finish() throws.
  }
  queue_what_can_go_on(*session);
  try {
    walk_ready(*session, StackReplacer::Dumps::kGrowing);
  } catch (const FileChanged&) {
    session_.forget_files();
    for (Waiting& waiting : std::views::reverse(ready_))
      (waiting.shelved_at ? shelved_ : arrived_).push_front(std::move(waiting));
    ready_.clear();
  }
}

void StreamUnwinder::queue_what_can_go_on(const session::Session& session) {
  const auto can_go_on = [&](const Waiting& waiting) {
    return waiting.end <= recording_.settled() &&
           waiting.loads_when_tried != session.code().index().load_count();
  };
  for (; !arrived_.empty() && can_go_on(arrived_.front()); arrived_.pop_front())
    ready_.push_back(std::move(arrived_.front()));

  // Enough to empty the shelf in time, and no more work however full it is.
  const size_t looks = std::min(2 * std::exchange(arrivals_, 0), shelved_.size());
  for (size_t look = 0; look < looks; ++look, shelved_.pop_front())
    (can_go_on(shelved_.front()) ? ready_ : shelved_).push_back(std::move(shelved_.front()));
}

// Nothing that was read from a file is kept before that file is known not to have changed.
void StreamUnwinder::walk_ready(session::Session& session, StackReplacer::Dumps dumps) {
  const StackReplacer replacer(session, form_, dumps);
  while (!ready_.empty()) {
    std::vector<Attempt> attempts(std::min(ready_.size(), kMostInMemory));
    parallel_for(attempts.size(), [&](size_t i) { attempts[i] = attempt(ready_[i], replacer); });
    session.require_unchanged();
    for (const Attempt& attempt : attempts) {
      ready_.front().loads_when_tried = session.code().index().load_count();
      commit(std::move(ready_.front()), attempt);
      ready_.pop_front();
    }
  }
}

StreamUnwinder::Attempt StreamUnwinder::attempt(const Waiting& waiting,
                                                const StackReplacer& replacer) const {
  Unwalked unpacked;
  if (waiting.shelved_at) unpacked = taken_from_shelf(shelf_.unpack(*waiting.shelved_at));
  const Unwalked& before = waiting.shelved_at ? unpacked : waiting.contents;
  unwind::WalkCounts counts;
  Unwalked after = replacer.replace(before.records, before.stacks, counts);
  if (after.stacks.empty()) return {Attempt::kWalked, std::move(after.records), std::move(counts)};
  // Writing it again for every small gain would fill the disk.
  if (waiting.shelved_at && 2 * after.stacks.size() > before.stacks.size()) return {};
  return {Attempt::kPartlyWalked, packed_for_shelf(std::move(after)), std::move(counts)};
}

void StreamUnwinder::commit(Waiting waiting, const Attempt& attempt) {
  counts_ += attempt.counts;
  if (!waiting.contents.records.empty()) spare_.push_back(std::move(waiting.contents.records));
  if (attempt.result == Attempt::kWalked) {
    spooled_at_[waiting.number] = Range::sized(spool_.size(), attempt.bytes.size());
    spool_.append(attempt.bytes);
  } else if (attempt.result == Attempt::kPartlyWalked) {
    shelve(std::move(waiting), attempt.bytes);
  } else {
    shelved_.push_back(std::move(waiting));
  }
}

void StreamUnwinder::shelve(Waiting waiting, Bytes packed) {
  waiting.contents = {};
  waiting.shelved_at = shelf_.append(packed);
  shelved_.push_back(std::move(waiting));
}

unwind::Statistics StreamUnwinder::finish(std::vector<perfdata::Segment>& segments) && {
  spare_ = {};
  ready_ = std::exchange(arrived_, {});
  std::ranges::move(std::exchange(shelved_, {}), std::back_inserter(ready_));
  for (int attempts_left = 2;; --attempts_left) {
    try {
      session::Session& session = session_.made_anew();
      walk_ready(session, StackReplacer::Dumps::kWhole);
      const auto file = std::make_shared<io::InputFile>(std::move(spool_).finish());
      for (const Range range : spooled_at_) segments.push_back({file, range});
      return session.unwinder()->statistics(counts_);
    } catch (const FileChanged&) {
      if (attempts_left == 0) throw;
      session_.forget_files();
    }
  }
}

}  // namespace jitinject::streaming
