"""An operator project: op_host declares and tiles, op_kernel reads GET_TILING_DATA, a binding calls by name."""

import pytest

OPERATOR = """
import torch

class Model(torch.nn.Module):
    def forward(self, x, scale, shift):
        return x * scale + shift

def get_input_groups():
    return [[torch.randn(n).to(t), 0.5, 3] for t in (torch.float32, torch.float16) for n in (64, 20001)]
"""
HOST, KERNEL, BINDING = "kernel/op_host/affine_map.cpp", "kernel/op_kernel/affine_map.cpp", "kernel/csrc/op.cpp"
PROJECT = {
    "model_new_ascendc.py": """
import custom_ops_lib, torch

class ModelNew(torch.nn.Module):
    def forward(self, x, scale, shift):
        return custom_ops_lib.affine_map(x, scale, shift)
""",
    "kernel/csrc/pytorch_npu_helper.hpp": "#error the project's own helper needs the toolkit\n",
    BINDING: """
#include "pytorch_npu_helper.hpp"
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("affine_map", [](const at::Tensor& x, double scale, int64_t shift) {
    at::Tensor y = at::empty_like(x);
    EXEC_NPU_CMD(aclnnAffineMap, x, scale, shift, y);
    return y;
  });
}
""",
    "kernel/op_host/affine_map_tiling.h": """
#include "register/tilingdata_base.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(Factors)
  TILING_DATA_FIELD_DEF_ARR(float, 3, values);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(AffineTiling)
  TILING_DATA_FIELD_DEF(uint16_t, tile);
  TILING_DATA_FIELD_DEF_STRUCT(Factors, factors);
  TILING_DATA_FIELD_DEF(int64_t, count);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(AffineMap, AffineTiling)
}
""",
    HOST: """
#include "affine_map_tiling.h"
#include "register/op_def_registry.h"
static ge::graphStatus Tile(gert::TilingContext* context) {
  optiling::AffineTiling tiling;
  const int64_t count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  const uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
  float values[] = {*context->GetAttrs()->GetFloat(0), float(*context->GetAttrs()->GetAttrPointer<int64_t>(1)), 0};
  tiling.factors.set_values(values);
  tiling.set_count(count);
  tiling.set_tile((count + cores - 1) / cores);
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(cores);
  context->SetTilingKey(7);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}
namespace ops {
struct AffineMap : OpDef {
  explicit AffineMap(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Attr("scale").Float();
    Attr("shift").AttrType(OPTIONAL).Int(0);
    AICore().SetTiling(Tile).AddConfig("ascend910b", OpAICoreConfig("ascend910b"));
  }
};
OP_ADD(AffineMap);
}
""",
    KERNEL: """
#include "kernel_operator.h"
using namespace AscendC;
__aicore__ inline __attribute__((noinline)) void Run(GM_ADDR x, GM_ADDR y, const AffineTiling& tiling) {
  const int64_t first = GetBlockIdx() * tiling.tile, count = min(tiling.count - first, tiling.tile);
  if (count <= 0) return;
  GlobalTensor<DTYPE_X> in;
  GlobalTensor<DTYPE_Y> out;
  in.SetGlobalBuffer((__gm__ DTYPE_X*)x + first);
  out.SetGlobalBuffer((__gm__ DTYPE_Y*)y + first);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, tiling.tile * sizeof(DTYPE_X));
  LocalTensor<DTYPE_X> values = buffer.Get<DTYPE_X>();
  const DataCopyExtParams bytes(1, count * sizeof(DTYPE_X), 0, 0, 0);
  DataCopyPad(values, in, bytes, {});
  PipeBarrier<PIPE_ALL>();
  Muls(values, values, DTYPE_X(tiling.factors.values[0]), count);
  Adds(values, values, DTYPE_X(tiling.factors.values[1]), count);
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(out, values, bytes);
}
extern "C" __global__ __aicore__ void affine_map(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(7)) Run(x, y, data);
}
""",
}


def judge(site, change=None, *flags):
    source = site.folder / "project"
    for name, text in PROJECT.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    return site.judge(
        site.add_operator("1_Affine", OPERATOR), site.candidate([change] if change else [], source), *flags
    )


def test_it_passes_with_a_kernel_for_each_element_type(site):
    verdict = judge(site)
    assert (verdict["status"], verdict["cases"]["passed"]) == ("PASSED", 4), verdict["message"]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ((HOST, "->GetStorageShape().", "->"), "COMPILE_ERROR", "'GetShapeSize' in 'gert::StorageShape'"),
        ((KERNEL, "Muls(", "DeepNorm("), "UNSUPPORTED", "affine_map.cpp:18:3: error: 'DeepNorm' is a real API"),
        ((KERNEL, "(count <= 0)", "((float)tiling.tile <= 0)"), "COMPILE_ERROR", "kernel/op_kernel/affine_map.cpp:6:"),
        ((KERNEL, "GM_ADDR workspace, ", ""), "COMPILE_ERROR", "then the workspace and the tiling data"),
        (
            (HOST, "return ge::GRAPH_SUCCESS", "return ge::GRAPH_FAILED"),
            "RUNTIME_ERROR",
            "op.cpp:6: aclnnAffineMap failed with 561002",
        ),
        (
            ("model_new_ascendc.py", "(x, scale, shift)", "(x.int(), scale, shift)"),
            "RUNTIME_ERROR",
            "fits x=int32_t y=int32_t",
        ),
    ],
)
def test_a_mistake_is_named(site, change, status, words):
    verdict = judge(site, change)
    assert verdict["status"] == status
    assert words in verdict["message"]


def test_the_chip_sets_what_the_tiling_sees(site):
    change = (HOST, "context->SetBlockDim(cores);", "context->SetBlockDim(cores == 40 ? 0 : cores);")
    assert "asks for 0 blocks" in judge(site, change, "--soc", "Ascend910B3")["message"]
    refused = site.call(
        "eval", site.add_operator("1_Affine", OPERATOR), "--solution", site.folder, "--soc", "Ascend310P3"
    )
    assert refused.returncode == 1
    assert "does not know the chip Ascend310P3" in refused.stderr
