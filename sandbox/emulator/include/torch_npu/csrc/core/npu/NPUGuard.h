// With one device and one stream, a guard has nothing to switch.
#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/util/Optional.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace c10_npu {

struct NPUGuard {
  explicit NPUGuard(c10::DeviceIndex device) { set_index(device); }
  explicit NPUGuard(c10::Device device) { set_device(device); }

  void set_index(c10::DeviceIndex device) { c10_npu::set_device(device < 0 ? current_device() : device); }
  void set_device(c10::Device device) {
    TORCH_CHECK(device.type() == c10::DeviceType::PrivateUse1, "NPUGuard needs an npu device, but got ", device);
    set_index(device.index());
  }
};

struct OptionalNPUGuard {
  OptionalNPUGuard() = default;
  explicit OptionalNPUGuard(c10::optional<c10::Device> device) {
    if (device) set_device(*device);
  }
  explicit OptionalNPUGuard(c10::optional<c10::DeviceIndex> device) {
    if (device) set_index(*device);
  }

  void set_index(c10::DeviceIndex device) { const NPUGuard guard(device); }
  void set_device(c10::Device device) { const NPUGuard guard(device); }
};

struct NPUStreamGuard {
  explicit NPUStreamGuard(NPUStream /*stream*/) {}
};

}  // namespace c10_npu
