// An operator project's kernel is compiled once for each column of its operator's DataType lists.
#pragma once

#include <string>
#include <vector>

#include "sandbox/candidates/layout.hpp"

namespace opsmith::sandbox {

/// A source that includes a kernel after what the toolkit would generate for it, and registers it.
struct KernelVariant {
  std::string kernel;
  std::string text;
};

/// `preludes` are the files that the project's host wrote about its operators, by name.
/// Throws a Rejection if an operator has no kernel.
std::vector<KernelVariant> kernel_variants(const Candidate& candidate, const Layout& layout, const Candidate& preludes);

}  // namespace opsmith::sandbox
