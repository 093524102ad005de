id: host-context-members
kind: incident
status: verified
phases: [host_compile]
title: A member that the context does not have
symptom: >-
  op_host/k.cpp:9:3: error: 'class gert::InferShapeContext' has no member named 'SetOutputShape'
signs:
  - 'gert::\w*Context(?:'' has no member|::)|gert::Tensor(?:::|'')|inaccessible within'
cause: Tiling and inference have small contexts of their own. Neither can read a tensor's data, as a rule.
fix: >-
  Tiling: GetInputShape, GetInputDesc, GetAttrs, SetBlockDim, GetRawTilingData, GetWorkspaceSizes; cores come from
  PlatformAscendC. Inference: *context->GetOutputShape(0) = *context->GetInputShape(0).
reproduction:
  frame: host
  wrong: inference->SetOutputShape(0, *inference->GetInputShape(0));
  right: |-
    *inference->GetOutputShape(0) = *inference->GetInputShape(0);
