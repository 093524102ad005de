id: graph-recompiles
kind: incident
status: unreproduced
phases: [torch_compile, performance]
title: A compiled model compiles again and again
symptom: torch._dynamo hit config.recompile_limit (8)
signs:
  - 'recompile_limit|cache_size_limit|Recompiling function'
keywords: [recompil, 重编译]
cause: >-
  A guard fails: a shape changes, the dynamic setting does not cover it, or a Python value differs between calls.
fix: TORCH_LOGS=recompiles names the guard. Mark that dimension dynamic, or pad inputs to a few sizes.
