#pragma once

#include <memory>

#include "sandbox/execution/backend.hpp"

namespace opsmith::sandbox {

/// Runs candidates on the CPU emulator. Throws if there is no compiler for it, or it cannot be the chip `soc`.
/// An empty `soc` means its default.
/// Processes with the same folder for `locks` take turns on an emulated card, as all do on a real one.
std::unique_ptr<Backend> make_emulator_backend(const ExecutionContext& execution, const std::string& soc,
                                               const fs::path& locks = {});

}  // namespace opsmith::sandbox
