// EXEC_NPU_CMD, with which an operator project's binding calls its operator.
#pragma once

#include <torch/extension.h>

#include "opsmith/operator_call.hpp"
#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace opsmith::emulator {

inline ge::DataType element_type(at::ScalarType type) {
  constexpr std::pair<at::ScalarType, ge::DataType> known[] = {
      {at::kFloat, ge::DT_FLOAT},   {at::kHalf, ge::DT_FLOAT16}, {at::kBFloat16, ge::DT_BF16},
      {at::kDouble, ge::DT_DOUBLE}, {at::kChar, ge::DT_INT8},    {at::kByte, ge::DT_UINT8},
      {at::kShort, ge::DT_INT16},   {at::kInt, ge::DT_INT32},    {at::kLong, ge::DT_INT64},
      {at::kBool, ge::DT_BOOL}};
  for (const auto& [ours, theirs] : known) {
    if (ours == type) return theirs;
  }
  TORCH_CHECK(false, "an operator cannot take a tensor of ", type);
}

// Turns a call's arguments into plain data, and keeps alive what that points to.
class OperatorArguments {
  using Kind = OperatorArgument::Kind;

 public:
  void add(const at::Tensor& tensor) {
    if (!tensor.defined()) return add(nullptr);
    // A single number may come from the CPU.
    kept_.emplace_back(tensor,
                       tensor.is_cpu() && tensor.dim() == 0 ? tensor.to(at::kPrivateUse1) : tensor.contiguous());
    const at::Tensor& dense = kept_.back().second;
    plain_.push_back({Kind::tensor, element_type(dense.scalar_type()), dense.data_ptr(), dense.sizes().data(),
                      dense.sizes().size()});
  }

  void add(const c10::optional<at::Tensor>& tensor) { add(tensor.value_or(at::Tensor())); }
  void add(std::nullptr_t /*nothing*/) { plain_.emplace_back(); }
  void add(const char* text) { plain_.push_back({Kind::text, ge::DT_UNDEFINED, text}); }
  void add(const std::string& text) { add(text.c_str()); }
  void add(at::IntArrayRef list) {
    plain_.push_back({Kind::integers, ge::DT_INT64, nullptr, list.data(), list.size()});
  }

  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  void add(T number) {
    if constexpr (std::is_integral_v<T>) {
      plain_.push_back({Kind::integer, ge::DT_INT64, nullptr, nullptr, 0, static_cast<int64_t>(number)});
    } else {
      plain_.push_back({Kind::real, sizeof(T) == 4 ? ge::DT_FLOAT : ge::DT_DOUBLE, nullptr, nullptr, 0, 0, number});
    }
  }

  void call(const char* api, const char* file, int line) const {
    opsmith_queue_drain();  // On a card, the operator takes its turn in that queue.
    const char* const error = call_operator(api, plain_.data(), plain_.size(), file, line);
    TORCH_CHECK(error == nullptr, error);
    // Any of them may be an output.
    for (const auto& [given, dense] : kept_) {
      if (!given.is_contiguous() && !given.is_cpu() && given.is_non_overlapping_and_dense()) given.copy_(dense);
    }
  }

 private:
  std::vector<OperatorArgument> plain_;
  std::vector<std::pair<at::Tensor, at::Tensor>> kept_;
};

template <typename... Values>
void execute_operator(const char* api, const char* file, int line, const Values&... values) {
  OperatorArguments arguments;
  (arguments.add(values), ...);
  arguments.call(api, file, line);
}

}  // namespace opsmith::emulator

#define EXEC_NPU_CMD(api, ...) ::opsmith::emulator::execute_operator(#api, __FILE__, __LINE__, __VA_ARGS__)
