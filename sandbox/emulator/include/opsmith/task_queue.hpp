// torch_npu's task queue. On a card, another thread submits PyTorch's copies and fills some time after the call that
// asked for them, and a direct launch does not wait for that. Here a task runs at once, unless the queue is held.
#pragma once

#include <functional>
#include <memory>
#include <utility>

// Plain C, since PyTorch may use another C++ ABI.
extern "C" {
// Tasks from now on wait for the next drain.
void opsmith_device_hold_queue();
void opsmith_queue_submit(void (*run)(void*), void* task);
// Returns whether the queue was held.
bool opsmith_queue_drain();
}

namespace opsmith::emulator {

inline void submit_task(std::function<void()> work) {
  using Task = std::function<void()>;
  opsmith_queue_submit([](void* task) { (*std::unique_ptr<Task>(static_cast<Task*>(task)))(); },
                       new Task(std::move(work)));
}

}  // namespace opsmith::emulator
