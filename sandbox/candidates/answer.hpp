#pragma once

#include "sandbox/candidates/solution.hpp"

// MultiKernelBench's answers: a model's reply, whose first fenced block holds all the sources. It is either Python that
// assigns them to names such as `kernel_src`, or JSON that lists them.
namespace opsmith::sandbox {

/// Whether it is a file that is meant as one, and not as a solution.json.
bool is_answer(const fs::path& file);

/// Lays the sources out as a candidate. Nothing is executed. Throws a Rejection that names what is wrong.
Solution read_answer(const fs::path& file, const std::string& operator_name);

}  // namespace opsmith::sandbox
