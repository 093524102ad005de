id: graph-custom-op-shape
kind: incident
status: unreproduced
phases: [torch_compile]
title: A custom operator's shape is fixed at tracing
symptom: >-
  torch._dynamo.exc.TorchRuntimeError: Failed running call_method view: shape '[16, 4, 64]' is invalid for input of size
  8192
signs:
  - 'call_method view|is invalid for input of size'
keywords: [meta, view, custom op, 自定义算子]
cause: Its meta function returns plain integers, so a later view holds only for the first size.
fix: Make the meta function keep symbolic sizes. If it is not yours, wrap the whole module as one custom operator.
