#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void leaky_relu_do(uint32_t blocks, void* stream, void* x, void* out, int64_t count, float slope,
                              int32_t dtype);

at::Tensor run(const at::Tensor& x, float slope) {
  const int32_t dtype = x.scalar_type() == at::kFloat ? 0 : x.scalar_type() == at::kHalf ? 1 : 2;
  at::Tensor out = at::empty_like(x);
  // Last, and with true: it waits for the copies that PyTorch has queued, which a launch would overtake.
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  leaky_relu_do(8, stream, x.data_ptr(), out.data_ptr(), x.numel(), slope, dtype);
  return out;
}

PYBIND11_MODULE(_leaky_relu_ext, m) {
  m.def("run", &run);
}
