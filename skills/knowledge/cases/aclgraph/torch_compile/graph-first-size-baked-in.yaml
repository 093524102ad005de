id: graph-first-size-baked-in
kind: incident
status: unreproduced
phases: [torch_compile, capture, runtime]
title: The first compile size is baked into the graph
symptom: >-
  torch._dynamo.exc.TorchRuntimeError: shape '[32, 128]' is invalid for input of size 8192
signs:
  - 'is invalid for input of size|ConstraintViolation'
keywords: [多档位, compile_sizes, shape mismatch]
cause: With several compile sizes, Dynamo traced the first as a constant, so the next one does not fit the FX graph.
fix: >-
  Dump the graph with TORCH_COMPILE_DEBUG=1, find the first node with that constant, and take the size from a tensor
  there. Or wrap that code as a custom operator.
