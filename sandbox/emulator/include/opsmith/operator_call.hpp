// How a binding calls an operator project's operator. It is plain data, since PyTorch may use another C++ ABI.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opsmith/element_types.hpp"

namespace opsmith::emulator {

struct OperatorArgument {
  enum class Kind : uint8_t { absent, tensor, integer, real, text, integers };

  Kind kind = Kind::absent;
  ge::DataType type = ge::DT_UNDEFINED;  // of a tensor, or of a real
  const void* data = nullptr;            // a tensor's elements, or a text
  const int64_t* integers = nullptr;     // a tensor's shape, or a list
  size_t integer_count = 0;
  int64_t integer = 0;
  double real = 0;
};

// The arguments are the inputs, the attributes, then the outputs. Runs the tiling function and launches the kernel.
// Returns null, or why it could not, which is valid until the next call.
const char* call_operator(const char* api, const OperatorArgument* arguments, size_t count, const char* file, int line);

}  // namespace opsmith::emulator
