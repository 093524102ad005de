#pragma once

#include "acl/acl.h"

namespace c10_npu {

inline aclError GetDevice(int32_t* device) {
  return aclrtGetDevice(device);
}

}  // namespace c10_npu
