// Every tensor here has the plain format, ND.
#pragma once

#include <ATen/ATen.h>

#include "acl/acl.h"

namespace at_npu::native {

inline int64_t get_npu_format(const at::Tensor& /*tensor*/) {
  return ACL_FORMAT_ND;
}

inline void require_plain_format(int64_t format) {
  TORCH_CHECK(format == ACL_FORMAT_ND || format == ACL_FORMAT_NCHW, "the tensor format ", format,
              " is not in the emulator");
}

inline at::Tensor npu_format_cast(const at::Tensor& tensor, int64_t format) {
  require_plain_format(format);
  return tensor;
}

inline at::Tensor empty_with_format(c10::IntArrayRef sizes, const c10::TensorOptions& options, int64_t format,
                                    bool /*keeps_format*/ = false) {
  require_plain_format(format);
  return at::empty(sizes, options);
}

}  // namespace at_npu::native
