#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace opsmith::sandbox {

struct BoundInput {
  std::string name;
  std::string keyword;  ///< The parameter of `run` that takes it, if it cannot go by position. Such inputs come last.
};

/// A definition's inputs in the order of the parameters of its `run`, since a tool that sorts keys loses their own.
/// Inputs named otherwise keep the file's order. Throws an Error if that leaves it in doubt which is which.
std::vector<BoundInput> input_order(const OrderedJson& definition);

}  // namespace opsmith::sandbox
