#pragma once

#include "sandbox/reference/expected.hpp"

namespace opsmith::sandbox {

/// Adds to the records in a reference worker's folder which cases differ between two calls, and which a constant
/// output would pass.
void check_cases(const fs::path& expected);

/// Reads what the worker and that check left. Throws a Rejection if the cases cannot tell right from wrong.
std::vector<ExpectedCase> read_cases(const fs::path& expected);

}  // namespace opsmith::sandbox
