#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith::base {

/// SHA-256 in hexadecimal. Parts are length-prefixed, so {"ab", "c"} and {"a", "bc"} differ.
std::string digest(const std::vector<std::string_view>& parts);

/// From the kernel's generator: fit for tokens.
std::string random_hex(size_t bytes);
uint32_t random_seed();
std::string random_uuid();

}  // namespace opsmith::base
