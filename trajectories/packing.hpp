#pragma once

#include <string>

namespace opsmith::trajectories {

/// Compresses one of the recording's values, which are small and alike.
std::string pack(const std::string& text);
/// Throws if it is damaged.
std::string unpack(const std::string& packed);

}  // namespace opsmith::trajectories
