// Races between the blocks of a launch in global memory. They are looked for in the cores' logs once the launch is
// over, so the order in which the cores ran does not matter. Whatever might be synchronisation counts as such.
#pragma once

#include <span>
#include <string>

#include "sandbox/emulator/runtime/access_log.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// `logs` are by rank, and `describe` names a core by its rank.
void note_block_races(std::span<const AccessLog> logs, std::string (*describe)(size_t rank));

}  // namespace opsmith::emulator
#pragma GCC visibility pop
