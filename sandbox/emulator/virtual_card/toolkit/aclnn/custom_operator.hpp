// Hands the arguments of an operator project's aclnn function to the emulator. op_build writes the calls.
#pragma once

#include <stdexcept>

#include "aclnn/executor.hpp"
#include "opsmith/operator_call.hpp"

namespace opsmith::virtual_card {

using Argument = emulator::OperatorArgument;

inline Argument argument(const aclTensor* tensor) {
  if (tensor == nullptr) return {};
  return {Argument::Kind::tensor, static_cast<ge::DataType>(tensor->type),
          static_cast<char*>(tensor->storage) + tensor->offset * element_bytes(tensor->type), tensor->shape.data(),
          tensor->shape.size()};
}

inline Argument argument(const aclIntArray* list) {
  return {Argument::Kind::integers, ge::DT_INT64, nullptr, list->values.data(), list->values.size()};
}

inline Argument argument(const char* text) {
  return {Argument::Kind::text, ge::DT_UNDEFINED, text};
}

inline Argument argument(int64_t number) {
  return {Argument::Kind::integer, ge::DT_INT64, nullptr, nullptr, 0, number};
}

inline Argument argument(bool flag) {
  return argument(int64_t{flag});
}

inline Argument argument(double number) {
  return {Argument::Kind::real, ge::DT_DOUBLE, nullptr, nullptr, 0, 0, number};
}

template <typename... Values>
void call_custom_operator(const char* api, Values... values) {
  const Argument arguments[] = {argument(values)...};
  if (const char* error = emulator::call_operator(api, arguments, sizeof...(values), "aclnn", 0))
    throw std::runtime_error(error);
}

}  // namespace opsmith::virtual_card
