#include "opsmith/task_queue.hpp"

#include <deque>

namespace {

struct QueuedTask {
  void (*run)(void*);
  void* task;
};

// Only Python's main thread comes here, since a candidate may start no other.
bool is_held = false;
std::deque<QueuedTask> waiting;

}  // namespace

void opsmith_device_hold_queue() {
  is_held = true;
}

void opsmith_queue_submit(void (*run)(void*), void* task) {
  if (is_held) {
    waiting.push_back({run, task});
  } else {
    run(task);
  }
}

bool opsmith_queue_drain() {
  if (!std::exchange(is_held, false)) return false;
  for (const auto& [run, task] : std::exchange(waiting, {})) run(task);
  return true;
}
