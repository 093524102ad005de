#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void row_sum_do(uint32_t blocks, void* stream, void* x, void* out, int64_t rows, int64_t columns,
                           int32_t dtype);

at::Tensor run(const at::Tensor& x) {
  const int32_t dtype = x.scalar_type() == at::kFloat ? 0 : x.scalar_type() == at::kHalf ? 1 : 2;
  at::Tensor out = at::empty(x.sizes().slice(0, x.dim() - 1), x.options());
  // Last, and with true: it waits for the copies that PyTorch has queued, which a launch would overtake.
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  row_sum_do(8, stream, x.data_ptr(), out.data_ptr(), out.numel(), x.size(-1), dtype);
  return out;
}

PYBIND11_MODULE(_row_sum_ext, m) {
  m.def("run", &run);
}
