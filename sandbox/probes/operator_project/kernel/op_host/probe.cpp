#include "../op_kernel/probe_tiling.h"
#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
  ProbeTiling* tiling = context->GetTilingData<ProbeTiling>();
  tiling->count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  tiling->scale = *context->GetAttrs()->GetFloat(0);
  context->SetBlockDim(8);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

namespace ops {

class Probe : public OpDef {
 public:
  explicit Probe(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("out").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Attr("scale").Float();
    AICore().SetTiling(Tile);
    AICore().AddConfig("ascend910b");
    AICore().AddConfig("ascend910_93");
  }
};

OP_ADD(Probe);

}  // namespace ops
