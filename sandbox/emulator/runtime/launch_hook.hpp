// Lets the virtual card put each launch in order with its other tasks, and time it.
#pragma once

#include "opsmith/launch.hpp"

namespace opsmith::emulator {

void run_blocks(const LaunchRequest& request);

// From now on, launches go to `hook`, which must call run_blocks.
void set_launch_hook(void (*hook)(const LaunchRequest&));

}  // namespace opsmith::emulator
