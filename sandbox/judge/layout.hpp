#pragma once

#include <string>
#include <vector>

#include "sandbox/judge/candidate.hpp"

namespace opsmith::sandbox {

/// The flat pybind layout: `kernel/pybind11.cpp` is the binding, and every other `kernel/*.cpp` is a kernel.
struct FlatLayout {
  std::string module;  ///< The first argument of PYBIND11_MODULE.
  std::string binding = "kernel/pybind11.cpp";
  std::vector<std::string> kernels;
};

/// Throws a Rejection that says what the layout lacks.
FlatLayout read_flat_layout(const Candidate& candidate);

/// `source` and every file that it might include. A unit is compiled with these files alone in view, so they are a
/// sound cache key, and an edit to a kernel's header spares the binding.
Candidate files_of_unit(const Candidate& candidate, const std::string& source);

}  // namespace opsmith::sandbox
