#include "sandbox/emulator/runtime/launch_hook.hpp"

#include "sandbox/emulator/runtime/controls.hpp"

namespace opsmith::emulator {
namespace {

void (*launch_hook)(const LaunchRequest&) = run_blocks;

}  // namespace

void set_launch_hook(void (*hook)(const LaunchRequest&)) {
  if (!are_controls_locked()) launch_hook = hook;
}

void run_launch(const LaunchRequest& request) {
  launch_hook(request);
}

}  // namespace opsmith::emulator
