#include <torch/extension.h>
#include <torch/library.h>

at::Tensor run_probe(const at::Tensor& x, const at::Tensor& y);

TORCH_LIBRARY_FRAGMENT(npu, m) {
  m.def("opsmith_probe(Tensor x, Tensor y) -> Tensor");
}

TORCH_LIBRARY_IMPL(npu, PrivateUse1, m) {
  m.impl("opsmith_probe", TORCH_FN(run_probe));
}
