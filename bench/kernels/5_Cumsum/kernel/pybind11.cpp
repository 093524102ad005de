#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void cumsum_do(void* stream, void* x, void* out, int64_t outer, int64_t length, int64_t inner,
                          int32_t dtype);

at::Tensor run(const at::Tensor& x, int64_t dim) {
  TORCH_CHECK(x.nbytes() <= UINT32_MAX, "a copy's stride is limited to 4 GiB");
  const int32_t dtype = x.scalar_type() == at::kFloat ? 0 : x.scalar_type() == at::kHalf ? 1 : 2;
  at::Tensor out = at::empty(x.sizes(), x.options());
  if (x.numel() == 0) return out;
  const int64_t length = x.size(dim);
  int64_t inner = 1;
  for (int64_t axis = (dim + x.dim()) % x.dim() + 1; axis < x.dim(); ++axis) inner *= x.size(axis);
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  cumsum_do(stream, x.data_ptr(), out.data_ptr(), x.numel() / length / inner, length, inner, dtype);
  return out;
}

PYBIND11_MODULE(_cumsum_ext, m) {
  m.def("run", &run);
}
