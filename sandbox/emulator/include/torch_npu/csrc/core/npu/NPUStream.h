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

  // A fault stays pending, and is raised when Python synchronises or reads a result.
  void synchronize() const { opsmith_queue_drain(); }
};

inline NPUStream getCurrentNPUStream(int /*device*/ = -1) {
  return {};
}

inline NPUStream getDefaultNPUStream(int /*device*/ = -1) {
  return {};
}

}  // namespace c10_npu
