#pragma once

#include <optional>
#include <span>
#include <string>

#include "sandbox/judge/tensor.hpp"

namespace opsmith::sandbox {

using Bytes = std::span<const std::byte>;

/// Applies the `standard` precision rule to two tensors of one spec and size. Returns what is wrong, if anything.
/// With `quantised`, byte-sized integers may differ by one.
std::optional<std::string> find_mismatch(const TensorSpec& spec, Bytes actual, Bytes expected, bool quantised);

/// The rule's second chance: whether `actual` is at most twice as far from the float64 result `exact` as `expected`
/// is, both at the worst element and in the root mean square, and is within 5% of it in the latter.
bool as_accurate_as_reference(const TensorSpec& spec, Bytes actual, Bytes expected, Bytes exact);

}  // namespace opsmith::sandbox
