#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void rms_norm_do(uint32_t blocks, void* stream, void* x, void* weight, void* out, int64_t rows,
                            int32_t columns, float eps, int32_t dtype);

at::Tensor run(const at::Tensor& x, const at::Tensor& weight, float eps) {
  const int32_t dtype = x.scalar_type() == at::kFloat ? 0 : x.scalar_type() == at::kHalf ? 1 : 2;
  const auto columns = static_cast<int32_t>(x.size(-1));
  TORCH_CHECK(columns > 0 && columns <= 8192, "a row must fit in the Unified Buffer");
  at::Tensor out = at::empty_like(x);
  // Last, and with true: it waits for the copies that PyTorch has queued, which a launch would overtake.
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  rms_norm_do(8, stream, x.data_ptr(), weight.data_ptr(), out.data_ptr(), x.numel() / columns, columns, eps, dtype);
  return out;
}

PYBIND11_MODULE(_rms_norm_ext, m) {
  m.def("run", &run);
}
