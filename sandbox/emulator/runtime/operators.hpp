// The operators that an operator project has declared, with their tiling structs and kernels.
#pragma once

#include <map>
#include <string>

#include "opsmith/launch.hpp"
#include "register/op_def_registry.h"

namespace opsmith::emulator {

struct Operator {
  OperatorDefinition* definition = nullptr;
  std::string tiling_struct;
  std::map<int, OperatorKernel> kernels;  // by variant

  std::vector<const ops::OpParamDef*> tensors() const;
  size_t variants() const;
};

std::map<std::string, Operator>& operators();

// The type that a parameter has in a variant.
ge::DataType type_in(const ops::OpParamDef& parameter, size_t variant);
const char* kernel_type_name(ge::DataType type);

}  // namespace opsmith::emulator
