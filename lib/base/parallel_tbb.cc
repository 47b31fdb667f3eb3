#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <deque>
#include <future>
#include <thread>

#include "base/exhaustion.h"
#include "base/parallel.h"

namespace jitinject {
namespace {

// A thread that runs an arena's tasks until it is destroyed. TBB could start threads itself, but
// it ends the process if the system refuses one.
class Helper {
 public:
  // Throws std::system_error if no more threads are allowed.
  Helper()
      : unfinished_(group_.defer([] {})), thread_([this, arena = arena_.get_future()]() mutable {
          if (tbb::task_arena* joined = arena.get()) joined->execute([&] { group_.wait(); });
        }) {}
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() {
    if (!has_joined_) arena_.set_value(nullptr);
    unfinished_ = {};
  }

  void join(tbb::task_arena& arena) {
    has_joined_ = true;
    arena_.set_value(&arena);
  }

 private:
  std::promise<tbb::task_arena*> arena_;
  bool has_joined_ = false;
  // A thread that waits for a group runs other tasks meanwhile.
  tbb::task_group group_;
  tbb::task_handle unfinished_;
  std::jthread thread_;
};

}  // namespace

void with_threads(unsigned threads, const std::function<void()>& body) {
  const size_t wanted =
      std::min<size_t>(threads ? threads : tbb::info::default_concurrency(), affordable_threads());
  tbb::task_arena arena;
  std::deque<Helper> helpers;
  try {
    while (helpers.size() + 1 < wanted) helpers.emplace_back();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do.
  }
  // With every slot reserved for threads of ours, TBB starts none.
  const unsigned count = helpers.size() + 1;
  arena.initialize(static_cast<int>(count), count);
  for (Helper& helper : helpers) helper.join(arena);
  arena.execute(body);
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

void run_beside(const std::function<void()>& errand, const std::function<void()>& body) {
  tbb::task_group group;  // If `body` throws, its destructor waits.
  group.run(errand);
  body();
  group.wait();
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
