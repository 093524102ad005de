#include <torch/extension.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void layer_norm_do(void* stream, void* x, void* weight, void* bias, void* out, int64_t rows, int64_t columns,
                              int32_t dtype);

at::Tensor run(const at::Tensor& input, int64_t columns, const c10::optional<at::Tensor>& weight,
               const c10::optional<at::Tensor>& bias) {
  const at::Tensor x = input.contiguous();
  const at::Tensor weights = weight ? weight->contiguous() : at::Tensor();
  const at::Tensor shifts = bias ? bias->contiguous() : at::Tensor();
  const int32_t dtype = x.scalar_type() == at::kFloat ? 0 : x.scalar_type() == at::kHalf ? 1 : 2;
  at::Tensor out = at::empty(x.sizes(), x.options());
  if (x.numel() == 0) return out;
  void* stream = c10_npu::getCurrentNPUStream().stream(true);
  layer_norm_do(stream, x.data_ptr(), weight ? weights.data_ptr() : nullptr, bias ? shifts.data_ptr() : nullptr,
                out.data_ptr(), x.numel() / columns, columns, dtype);
  return out;
}

PYBIND11_MODULE(_layer_norm_ext, m) {
  m.def("run", &run);
}
