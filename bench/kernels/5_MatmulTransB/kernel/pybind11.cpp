#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void matmul_do(void* stream, void* a, void* b, void* out, int64_t m, int64_t n, int64_t k, int32_t dtype);

at::Tensor run(const at::Tensor& a, const at::Tensor& b) {
  TORCH_CHECK(a.dim() == 2 && b.dim() == 2, "both operands must be matrices");
  TORCH_CHECK(a.size(1) > 0 && a.size(1) <= UINT16_MAX, "a copy into L1 takes rows of 1 to 65,535 elements");
  const int32_t dtype = a.scalar_type() == at::kFloat ? 0 : a.scalar_type() == at::kHalf ? 1 : 2;
  at::Tensor out = at::empty({a.size(0), b.size(0)}, a.options());
  if (out.numel() == 0) return out;
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  matmul_do(stream, a.data_ptr(), b.data_ptr(), out.data_ptr(), a.size(0), b.size(0), a.size(1), dtype);
  return out;
}

PYBIND11_MODULE(_matmul_ext, m) {
  m.def("run", &run);
}
