#include "sandbox/emulator/runtime/launch_hook.hpp"

namespace opsmith::emulator {
namespace {

void (*launch_hook)(const LaunchRequest&) = run_blocks;

}  // namespace

void set_launch_hook(void (*hook)(const LaunchRequest&)) {
  launch_hook = hook;
}

void run_launch(const LaunchRequest& request) {
  launch_hook(request);
}

}  // namespace opsmith::emulator
