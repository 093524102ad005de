#include <torch/extension.h>

#include "pytorch_npu_helper.hpp"

at::Tensor run(const at::Tensor& x, const at::Tensor& y) {
  at::Tensor out = at::empty_like(x);
  const double scale = 2;
  EXEC_NPU_CMD(aclnnProbe, x, y, scale, out);
  return out;
}

PYBIND11_MODULE(_probe_ext, m) {
  m.def("run", &run);
}
