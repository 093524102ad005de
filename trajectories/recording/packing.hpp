#pragma once

#include <string>
#include <string_view>

namespace opsmith::trajectories {

/// Compresses one of the recording's values, which are small and alike.
std::string pack(const std::string& text);
/// Throws if it is damaged.
std::string unpack(std::string_view packed);

}  // namespace opsmith::trajectories
