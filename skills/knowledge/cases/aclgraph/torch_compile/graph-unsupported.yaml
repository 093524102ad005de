id: graph-unsupported
kind: incident
status: unreproduced
phases: [torch_compile]
title: Dynamo meets what it cannot trace
symptom: >-
  torch._dynamo.exc.Unsupported: call torch.npu.current_device()
signs:
  - 'exc\.Unsupported|(?i:graph break)'
keywords: [断图, Unsupported]
cause: Traced code slices by a tensor's value, or calls something like current_device().
fix: Compute that outside the compiled region and pass it in, or wrap it as a custom operator.
