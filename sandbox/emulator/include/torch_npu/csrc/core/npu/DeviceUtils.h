#pragma once

#include <ATen/ATen.h>

#include "torch_npu/csrc/core/npu/NPUException.h"

namespace torch_npu::utils {

inline c10::DeviceType get_npu_device_type() {
  return c10::DeviceType::PrivateUse1;
}

inline bool is_npu(const at::Device& device) {
  return device.type() == get_npu_device_type();
}

inline bool is_npu(const at::Tensor& tensor) {
  return is_npu(tensor.device());
}

inline bool is_npu(const at::TensorOptions& options) {
  return is_npu(options.device());
}

template <typename Placed>
void torch_check_npu(const Placed& placed) {
  TORCH_CHECK(is_npu(placed), "expected a tensor on the npu device");
}

}  // namespace torch_npu::utils
