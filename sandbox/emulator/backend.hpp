#pragma once

#include <memory>

#include "sandbox/judge/backend.hpp"

namespace opsmith::sandbox {

/// Runs candidates on the CPU emulator. Throws if there is no compiler for it, or it cannot be the chip `soc`.
/// An empty `soc` means its default.
std::unique_ptr<Backend> make_emulator_backend(const Workshop& workshop, const std::string& soc);

}  // namespace opsmith::sandbox
