#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/compare/precision.hpp"

namespace opsmith::sandbox {

/// An output of indices into one axis of an input, whose elements are its keys, in the shape [outer, length, inner].
/// Any index will do that points at the right value.
struct Pointer {
  size_t indices = 0;  ///< Which output they are.
  int values = -1;     ///< The output that holds the right values. Without one, the reference's indices point at them.
  std::string dtype;   ///< Of the keys.
  size_t length = 0;
  size_t inner = 0;
};

std::vector<Pointer> parse_pointers(const nlohmann::json& record);

/// Says which of the candidate's `indices` point elsewhere. `right` is its output of values if the pointer has one, and
/// otherwise the reference's indices.
std::optional<std::string> find_stray_indices(const Pointer& pointer, Bytes keys, TensorView indices, TensorView right);

}  // namespace opsmith::sandbox
