// The emulated device has one stream, on which everything has always finished.
#pragma once

#include "acl/acl.h"
#include "torch_npu/csrc/core/npu/NPUFunctions.h"

namespace c10_npu {

class NPUStream {
 public:
  // Not null, because bindings check for that.
  aclrtStream stream(bool /*flush_queue*/ = true) const {
    static char handle;
    return &handle;
  }

  operator aclrtStream() const { return stream(); }

  // A fault stays pending, and is raised when Python synchronises or reads a result.
  void synchronize() const {}
};

inline NPUStream getCurrentNPUStream(int /*device*/ = -1) {
  return {};
}

inline NPUStream getDefaultNPUStream(int /*device*/ = -1) {
  return {};
}

}  // namespace c10_npu
