#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "base/parallel.h"

namespace jitinject {

void with_threads(unsigned threads, const std::function<void()>& body) {
  const int count = threads ? static_cast<int>(threads) : tbb::info::default_concurrency();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, count);
  tbb::task_arena(count).execute(body);
}

size_t worker_count() { return tbb::this_task_arena::max_concurrency(); }

size_t worker_index() { return std::max(tbb::this_task_arena::current_thread_index(), 0); }

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  if (count == 1) {
    body(0);
  } else {
    tbb::parallel_for(size_t{0}, count, body, tbb::simple_partitioner());
  }
}

void pipeline(size_t count, const Stage& prepare, const Stage& finish) {
  // At most `slots` consecutive items are under way, so no two share a slot.
  const size_t slots = pipeline_slots();
  size_t next = 0;
  const auto number = [&](tbb::flow_control& flow) {
    if (next == count) flow.stop();
    return next == count ? count : next++;
  };
  const auto run_prepare = [&](size_t item) {
    prepare(item, item % slots);
    return item;
  };
  const auto run_finish = [&](size_t item) { finish(item, item % slots); };
  tbb::parallel_pipeline(
      slots, tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, number) &
                 tbb::make_filter<size_t, size_t>(tbb::filter_mode::parallel, run_prepare) &
                 tbb::make_filter<size_t, void>(tbb::filter_mode::serial_in_order, run_finish));
}

}  // namespace jitinject
