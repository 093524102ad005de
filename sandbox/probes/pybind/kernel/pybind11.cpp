#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void probe_do(uint32_t blocks, void* stream, void* x, void* y, void* out, float scale, int64_t count);

at::Tensor run(const at::Tensor& x, const at::Tensor& y) {
  at::Tensor out = at::empty_like(x);
  // With true, torch_npu first submits the work that it still holds.
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  probe_do(8, stream, x.data_ptr(), y.data_ptr(), out.data_ptr(), 2.0f, x.numel());
  return out;
}

PYBIND11_MODULE(_probe_ext, m) {
  m.def("run", &run);
}
