// Keeps the thread of torch_npu's task queue busy for a moment, as a loaded host does by chance. A launch that does
// not wait for the queue then overtakes it every time. opsmith compiles this file against the user's torch_npu.
#include <torch/extension.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "torch_npu/csrc/framework/OpCommand.h"

namespace {

using Clock = std::chrono::steady_clock;

// Far longer than a host needs from a copy to its launch.
constexpr std::chrono::milliseconds kHoldTime(25);

std::atomic<bool> is_held{false};
std::atomic<Clock::time_point> held_until;

int wait_out_the_hold() {
  while (Clock::now() < held_until.load()) std::this_thread::sleep_until(held_until.load());
  is_held = false;
  return 0;
}

}  // namespace

extern "C" void opsmith_device_hold_queue() {
  held_until = Clock::now() + kHoldTime;
  if (is_held.exchange(true)) return;
  at_npu::native::OpCommand command;
  command.Name("OpsmithHoldQueue").SetCustomHandler(wait_out_the_hold).Run();
}
