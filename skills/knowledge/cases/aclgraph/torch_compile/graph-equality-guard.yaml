id: graph-equality-guard
kind: incident
status: unreproduced
phases: [torch_compile, capture]
title: One operation pins the batch size of the whole graph
symptom: >-
  torch._dynamo.exc.UserError: guard Eq(s59, 316) failed for the second of compile_sizes
signs:
  - '\bEq\(s\d+, ?\d+\)'
keywords: [guard, SymInt, causal_conv1d_update, 多档位]
cause: >-
  An operation such as torch.cat of a fixed-size state with the batch, in causal_conv1d_update, makes Dynamo equate the
  symbolic batch with a number.
fix: >-
  All three are needed: wrap it with direct_register_custom_op; align the caller's batch to the smaller size; and give
  later views the symbolic size explicitly.
