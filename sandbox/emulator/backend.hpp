#pragma once

#include <memory>

#include "sandbox/judge/backend.hpp"

namespace opsmith::sandbox {

/// Runs candidates on the CPU emulator. Throws if there is no compiler for it.
std::unique_ptr<Backend> make_emulator_backend(const Workshop& workshop);

}  // namespace opsmith::sandbox
