#include <torch/extension.h>

#include "aclrtlaunch_probe.h"
#include "tiling/platform/platform_ascendc.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

at::Tensor run_probe(const at::Tensor& x, const at::Tensor& y) {
  at::Tensor out = at::empty_like(x);
  const uint32_t blocks = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv();
  void* stream = c10_npu::getCurrentNPUStream().stream(false);
  void* x_data = x.data_ptr();
  void* y_data = y.data_ptr();
  void* out_data = out.data_ptr();
  const int64_t count = x.numel();
  at_npu::native::OpCommand::RunOpApi("opsmith_probe", [=]() -> int {
    return static_cast<int>(ACLRT_LAUNCH_KERNEL(probe)(blocks, stream, x_data, y_data, out_data, 2.0f, count));
  });
  return out;
}
