// Finds the kernels that a source defines, which the device compiler would export.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opsmith::sandbox {

struct KernelParameter {
  enum class Kind { pointer, scalar, object };

  Kind kind;
  std::string type;  // Of a scalar, which is a built-in or fixed-width type.
};

struct KernelDefinition {
  std::string name;
  std::string scope;  // For example "::" or "::outer::inner::".
  bool has_c_linkage = false;
  std::vector<KernelParameter> parameters;
};

// With these, clang prints a source in which find_kernels sees what macros, includes and conditions make of it.
inline const std::vector<std::string> preprocess_flags{
    "-E", "-P", "-D__global__=__global__", "-DOPSMITH_CORE_KIND=AIV", "-D__DAV_C220_VEC__", "-D__DAV_VEC__"};

// Every `__global__` function that is defined outside a macro and is not a template.
std::vector<KernelDefinition> find_kernels(std::string_view source);

}  // namespace opsmith::sandbox
