#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void permute_do(void* stream, void* x, void* out, const int64_t* sizes, const int64_t* strides, int64_t rank,
                           int64_t element_bytes);

// Packs a permuted view of a packed tensor.
at::Tensor run(const at::Tensor& view) {
  TORCH_CHECK(view.element_size() == 2 || view.element_size() == 4, "Gather moves elements of 2 or 4 bytes");
  TORCH_CHECK(view.dim() <= 8, "at most 8 dimensions are supported");
  TORCH_CHECK(view.nbytes() <= UINT32_MAX, "a copy's stride is limited to 4 GiB");
  at::Tensor out = at::empty(view.sizes(), view.options());
  if (view.numel() == 0) return out;
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  permute_do(stream, view.data_ptr(), out.data_ptr(), view.sizes().data(), view.strides().data(), view.dim(),
             view.element_size());
  return out;
}

PYBIND11_MODULE(_permute_ext, m) {
  m.def("run", &run);
}
