// The cost model's account of one call of a model: its launches and copies, one after another.
#pragma once

#include "sandbox/emulator/cost/launch_timing.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// Forgets all that came before.
void begin_estimate(bool samples_blocks, bool traces);

// Whether launches run only a few of their blocks. Results are then of no use, and need not be computed.
bool is_sampling_blocks();
// How many events a core that starts now may keep for the trace, or else for the estimate's timeline.
size_t trace_events_for_core(size_t rank, size_t cores);

const L2Cache& l2_cache();
void add_launch(Site site, LaunchTiming& timing);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
