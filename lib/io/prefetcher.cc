#include "io/prefetcher.h"

#include <system_error>

namespace jitinject::io {
namespace {

constexpr size_t kPrefetchedBlockSize = 256 * kKiB;

}  // namespace

Prefetcher::Prefetcher(Stream& stream, u64 most_ahead)
    : stream_(stream), most_blocks_(divide_up(most_ahead, kPrefetchedBlockSize)) {
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): next() will read.
  }
}

void Prefetcher::fill(Buffer& block, const std::stop_token& stop) {
  block.resize(kPrefetchedBlockSize);
  block.resize(stream_.read(block, stop));
}

void Prefetcher::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  try {
    while (changed_.wait(lock, stop, [&] { return full_.size() < most_blocks_; })) {
      Buffer block;
      if (!spare_.empty()) {
        block = std::move(spare_.back());
        spare_.pop_back();
      }
      lock.unlock();
      fill(block, stop);
      lock.lock();
      if (block.empty()) break;
      full_.push_back(std::move(block));
      changed_.notify_all();
    }
  } catch (...) {
    if (!lock) lock.lock();
    failure_ = std::current_exception();
  }
  has_ended_ = true;
  changed_.notify_all();
}

Bytes Prefetcher::next() {
  if (!thread_.joinable()) {
    fill(current_, {});
    return current_;
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !full_.empty() || has_ended_; });
  if (full_.empty() && failure_) std::rethrow_exception(failure_);
  if (full_.empty()) return {};
  spare_.push_back(std::exchange(current_, std::move(full_.front())));
  full_.pop_front();
  changed_.notify_all();
  return current_;
}

}  // namespace jitinject::io
