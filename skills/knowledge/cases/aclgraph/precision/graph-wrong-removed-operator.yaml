id: graph-wrong-removed-operator
kind: incident
status: unreproduced
phases: [precision]
title: An in-place custom operator is optimised away
symptom: With npugraph_ex the accuracy drops, and a custom op is missing from the FX graph
signs:
  - '\bDCE\b|ScatterBlockUpdate|npu_apply_rotary_pos_emb'
keywords: [graph, 图模式, npugraph_ex, custom op, 自定义算子, in-place]
cause: >-
  It returns nothing and declares no mutation, so Dynamo removes it as dead code. A metadata cache that was filled while
  compiling can also make capture skip an operator.
fix: Declare what it mutates, or return the tensor and use it. Clear such caches before capture.
