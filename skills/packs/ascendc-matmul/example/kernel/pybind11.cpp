#include <torch/extension.h>

#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"

extern "C" void linear_relu_do(uint32_t blocks, void* stream, void* x, void* weight, void* bias, void* product,
                               void* out, void* workspace, void* tiling);

at::Tensor run(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  using matmul_tiling::CubeFormat, matmul_tiling::DataType, matmul_tiling::TPosition;
  const auto m = static_cast<int32_t>(x.size(0));
  const auto n = static_cast<int32_t>(weight.size(0));
  const auto k = static_cast<int32_t>(x.size(1));
  const auto& platform = *platform_ascendc::PlatformAscendCManager::GetInstance();
  matmul_tiling::MultiCoreMatmulTiling tiler(platform);
  tiler.SetDim(static_cast<int32_t>(platform.GetCoreNumAiv()));
  tiler.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
  tiler.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16, true);
  tiler.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
  tiler.SetOrgShape(m, n, k);
  tiler.SetShape(m, n, k);
  AscendC::tiling::TCubeTiling tiling;
  TORCH_CHECK(tiler.GetTiling(tiling) != -1, "there is no tiling for this shape");

  const at::Tensor tiling_bytes = at::from_blob(&tiling, {sizeof(tiling)}, at::kByte).to(x.device());
  const at::Tensor workspace = at::empty({platform.GetLibApiWorkSpaceSize()}, x.options().dtype(at::kByte));
  const at::Tensor product = at::empty({m, n}, x.options().dtype(at::kFloat));
  at::Tensor out = at::empty({m, n}, x.options());
  void* stream = c10_npu::getCurrentNPUStream().stream(true);  // Last: it waits for PyTorch's queued copies.
  // A block is one cube core with two vector cores, and the tiling counts the latter.
  linear_relu_do((tiling.usedCoreNum + 1) / 2, stream, x.data_ptr(), weight.data_ptr(), bias.data_ptr(),
                 product.data_ptr(), out.data_ptr(), workspace.data_ptr(), tiling_bytes.data_ptr());
  return out;
}

PYBIND11_MODULE(_linear_relu_ext, m) {
  m.def("run", &run);
}
