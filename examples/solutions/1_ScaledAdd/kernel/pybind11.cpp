#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void scaled_add_do(uint32_t blocks, void* stream, void* x, void* y, void* out, int64_t count, float alpha,
                              int32_t dtype);

at::Tensor run(const at::Tensor& x, const at::Tensor& y, float alpha) {
  const int32_t dtype = x.scalar_type() == at::kFloat ? 0 : x.scalar_type() == at::kHalf ? 1 : 2;
  TORCH_CHECK(x.sizes() == y.sizes(), "x and y must have one shape");
  at::Tensor out = at::empty_like(x);
  // Last, and with true: it waits for the copies that PyTorch has queued, which a launch would overtake.
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  scaled_add_do(8, stream, x.data_ptr(), y.data_ptr(), out.data_ptr(), x.numel(), alpha, dtype);
  return out;
}

PYBIND11_MODULE(_scaled_add_ext, m) {
  m.def("run", &run);
}
