#include "sandbox/emulator/virtual_card/acl/tasks.hpp"

#include <atomic>
#include <filesystem>
#include <mutex>

#include "sandbox/emulator/runtime/global_memory.hpp"
#include "sandbox/emulator/runtime/launch_hook.hpp"
#include "sandbox/emulator/virtual_card/acl/profiler.hpp"

namespace opsmith::virtual_card {
namespace {

std::mutex task_mutex;
std::atomic<bool> any_task_has_run;
thread_local bool is_in_a_task = false;

void launch_as_task(const emulator::LaunchRequest& request) {
  if (is_in_a_task) return emulator::run_blocks(request);
  run_task(
      std::filesystem::path(request.site.file()).stem(), "", [&] { emulator::run_blocks(request); }, request.blocks);
}

[[gnu::constructor]] void take_launches() {
  emulator::set_launch_hook(launch_as_task);
}

}  // namespace

void run_task(const std::string& name, const std::string& input_shapes, const std::function<void()>& work,
              int64_t blocks) {
  const std::lock_guard lock(task_mutex);
  const emulator::AllMemoryOpen open;
  any_task_has_run = is_in_a_task = true;
  const Clock::time_point start = Clock::now();
  work();
  is_in_a_task = false;
  profile_task(name, input_shapes, blocks, start, Clock::now());
}

bool has_run_a_task() {
  return any_task_has_run;
}

}  // namespace opsmith::virtual_card
