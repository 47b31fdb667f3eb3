// All of the project's parallelism goes through here, and only parallel_tbb.cc includes TBB.
// An exception in a body stops a loop's other work, and comes out of the call.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/big_array.h"

namespace jitinject {

// Runs `body` with `threads` workers at its disposal, or as many as the system allows. 0 means one
// for each core.
void with_threads(unsigned threads, const std::function<void()>& body);

size_t worker_count();
size_t worker_index();

void parallel_for(size_t count, const std::function<void(size_t index)>& body);

// Runs `body`, which may itself be parallel, while one worker does `errand`, which may not.
void run_beside(const std::function<void()>& errand, const std::function<void()>& body);

// Prepares items in parallel, and finishes them one at a time, in order. An item holds its slot,
// a number below pipeline_slots(), from the start of `prepare` to the end of `finish`.
using Stage = std::function<void(size_t item, size_t slot)>;
void pipeline(size_t count, const Stage& prepare, const Stage& finish);
inline size_t pipeline_slots() { return worker_count() == 1 ? 1 : 2 * worker_count(); }

// Blocks have a fixed size, so that results do not depend on the number of threads.
constexpr size_t kBlockSize = 8192;

template <class Body>
void parallel_blocks(size_t count, const Body& body) {
  parallel_for(divide_up(count, kBlockSize), [&](size_t block) {
    body(block * kBlockSize, std::min(count, (block + 1) * kBlockSize));
  });
}

// Calls body(index) for items that take microseconds each, such as names.
template <class Body>
void parallel_for_slow(size_t count, const Body& body) {
  constexpr size_t kInTask = 256;
  parallel_for(divide_up(count, kInTask), [&](size_t task) {
    for (size_t i = task * kInTask; i < std::min(count, (task + 1) * kInTask); ++i) body(i);
  });
}

// What add(i, sum) adds up to, for each i below `count`. A Sum has +=.
template <class Sum, class Add>
Sum parallel_sum(size_t count, const Add& add) {
  std::vector<Sum> sums(divide_up(count, kBlockSize));
  parallel_blocks(count, [&](size_t begin, size_t end) {
    Sum sum{};
    for (size_t i = begin; i < end; ++i) add(i, sum);
    sums[begin / kBlockSize] = std::move(sum);
  });
  Sum total{};
  for (const Sum& sum : sums) total += sum;
  return total;
}

// make(i) for each i below `count` that satisfies keep(i), in order.
template <class Keep, class Make>
auto parallel_select(size_t count, const Keep& keep, const Make& make) {
  std::vector<size_t> firsts(divide_up(count, kBlockSize) + 1);
  std::vector<u8> is_kept(count);
  parallel_blocks(count, [&](size_t begin, size_t end) {
    size_t kept = 0;
    for (size_t i = begin; i < end; ++i) kept += is_kept[i] = keep(i) ? 1 : 0;
    firsts[(begin / kBlockSize) + 1] = kept;
  });
  for (size_t block = 1; block < firsts.size(); ++block) firsts[block] += firsts[block - 1];

  BigArray<decltype(make(count))> selected(firsts.back());
  parallel_blocks(count, [&](size_t begin, size_t /*end*/) {
    const size_t block = begin / kBlockSize;
    for (size_t i = begin, next = firsts[block]; next < firsts[block + 1]; ++i) {
      if (is_kept[i]) selected[next++] = make(i);
    }
  });
  return selected;
}

// One T for each worker, made when that worker first asks. A body that holds its T must not start
// parallel work: while it waits, its thread may run another body.
template <class T>
class PerWorker {
 public:
  template <class... Arguments>
  T& local(Arguments&&... arguments) {
    std::unique_ptr<T>& value = values_[worker_index()];
    if (!value) value = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    return *value;
  }

  template <class Visit>
  void for_each(const Visit& visit) {
    for (std::unique_ptr<T>& value : values_) {
      if (value) visit(*value);
    }
  }

 private:
  std::vector<std::unique_ptr<T>> values_{worker_count()};
};

}  // namespace jitinject
