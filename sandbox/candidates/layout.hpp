#pragma once

#include <string>
#include <vector>

#include "sandbox/candidates/candidate.hpp"

namespace opsmith::sandbox {

/// How the backends build a layout.
enum class LayoutKind {
  pybind,     ///< `kernel/pybind11.cpp` is the binding, and every other `kernel/*.cpp` is a kernel.
  torch_ops,  ///< `kernel/op_host/*.cpp`, `kernel/op_kernel/*.cpp` and `kernel/register.cpp`, called by `torch.ops`.
  asc,        ///< One `kernel/*.asc` with the kernel, its host function and the registration.
  rtc,        ///< `kernel/kernel.asc`, which a Python host compiles and launches.
  operator_project,  ///< `kernel/op_host/*.cpp` declares operators with OP_ADD, and a binding calls them by name.
};

/// What torch_ops and asc candidates are built into, relative to their tree.
inline constexpr const char* kLibraryFile = "kernel/build/libkernel.so";

/// Paths are relative to the candidate's folder.
struct Layout {
  LayoutKind kind = LayoutKind::pybind;
  std::string module;                       ///< The first argument of PYBIND11_MODULE; empty where there is none.
  std::vector<std::string> hosts;           ///< The host's .cpp files.
  std::vector<std::string> kernels;         ///< The kernels' .cpp files, or the one .asc file.
  std::vector<std::string> operator_hosts;  ///< An operator project's `op_host/*.cpp`; its binding is in `hosts`.
  std::vector<std::string> include_folders;
};

/// Throws a Rejection that says what the nearest layout lacks.
Layout read_layout(const Candidate& candidate);

/// The kernel's source for one of an operator project's operators. Throws a Rejection if there is none.
std::string kernel_of_operator(const Layout& layout, const std::string& name);

/// `source` and every file that it might include. A unit is compiled with these files alone in view, so they are a
/// sound cache key, and an edit to a kernel's header spares the binding.
Candidate files_of_unit(const Candidate& candidate, const std::string& source);

}  // namespace opsmith::sandbox
