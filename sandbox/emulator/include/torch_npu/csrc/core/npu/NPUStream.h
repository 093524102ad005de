// The emulated device has one stream, on which all that has left the task queue has finished.
#pragma once

#include "acl/acl.h"
#include "opsmith/task_queue.hpp"
#include "torch_npu/csrc/core/npu/NPUFunctions.h"

namespace c10_npu {

class NPUStream {
 public:
  // Not null, because bindings check for that.
  aclrtStream stream(bool drain_queue = true) const {
    if (drain_queue) opsmith_queue_drain();
    static char handle;
    return &handle;
  }

  operator aclrtStream() const { return stream(); }

  void synchronize() const { device_synchronize(); }
  c10::DeviceIndex device_index() const { return current_device(); }
  c10::Device device() const { return {c10::DeviceType::PrivateUse1, device_index()}; }
};

inline NPUStream getCurrentNPUStream(int /*device*/ = -1) {
  return {};
}

inline NPUStream getDefaultNPUStream(int /*device*/ = -1) {
  return {};
}

inline bool npuSynchronizeDevice(bool /*checks*/ = true) {
  device_synchronize();
  return true;
}

}  // namespace c10_npu
