#pragma once

#include <c10/core/Device.h>

#include "acl/acl.h"
#include "opsmith/task_queue.hpp"
#include "torch_npu/csrc/core/npu/NPUException.h"

namespace c10_npu {

inline aclError GetDevice(int32_t* device) {
  return aclrtGetDevice(device);
}

inline aclError SetDevice(c10::DeviceIndex device) {
  return aclrtSetDevice(device);
}

inline void set_device(c10::DeviceIndex device) {
  NPU_CHECK_ERROR(SetDevice(device));
}

inline c10::DeviceIndex current_device() {
  return 0;
}

inline c10::DeviceIndex device_count() {
  return 1;
}

// A fault stays pending, and is raised when Python synchronises or reads a result.
inline void device_synchronize() {
  opsmith_queue_drain();
}

}  // namespace c10_npu
