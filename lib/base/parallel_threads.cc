// parallel.h on std::thread, for ThreadSanitizer builds only. It cannot see the synchronisation
// inside an uninstrumented libtbb, and would report races that do not exist.
#include <atomic>
#include <condition_variable>
#include <exception>
#include <future>
#include <mutex>
#include <thread>

#include "base/parallel.h"

namespace jitinject {
namespace {

size_t workers = 4;
thread_local std::optional<size_t> this_worker;

}  // namespace

void with_threads(unsigned threads, const std::function<void()>& body) {
  workers = threads ? threads : std::max(std::thread::hardware_concurrency(), 1U);
  body();
}

size_t worker_count() { return workers; }

size_t worker_index() { return this_worker.value_or(0); }

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  if (this_worker || count == 1) {
    for (size_t index = 0; index < count; ++index) body(index);
    return;
  }
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> failures(workers);
  std::vector<std::jthread> threads;
  threads.reserve(workers);
  for (size_t worker = 0; worker < std::min(workers, count); ++worker) {
    threads.emplace_back([&, worker] {
      this_worker = worker;
      try {
        // Relaxed, so that taking an index hides no race between bodies.
        for (size_t i = 0; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) body(i);
      } catch (...) {
        failures[worker] = std::current_exception();
      }
    });
  }
  threads.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void run_beside(const std::function<void()>& errand, const std::function<void()>& body) {
  std::future<void> done = std::async(std::launch::async, errand);
  body();
  done.get();
}

void pipeline(size_t count, const Stage& prepare, const Stage& finish) {
  // While one batch of items is finished, the next is prepared in the other half of the slots.
  const size_t slots = pipeline_slots();
  const size_t batch = std::max<size_t>(slots / 2, 1);
  const auto finish_batch = [&](size_t first) {
    for (size_t item = first; item < std::min(count, first + batch); ++item) {
      finish(item, item % slots);
    }
  };
  for (size_t first = 0; first < count + batch; first += batch) {
    parallel_for(batch + 1, [&](size_t task) {
      const size_t item = first + task - 1;
      if (task == 0 && first > 0) finish_batch(first - batch);
      if (task > 0 && item < count) prepare(item, item % slots);
    });
  }
}

}  // namespace jitinject
