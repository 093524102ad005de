id: triton-absent-on-ascend
kind: incident
status: verified
phases: [triton_compile]
title: Ascend lacks that operation or dtype
symptom: >-
  CompilationError: add_generated.py:12: error: Ascend does not support loading the dtype fp64
signs:
  - 'Ascend does not support'
cause: >-
  triton-ascend has no float64, no float8 and no tl.sort. It gathers only floats along the last axis, and has
  no locks.
fix: >-
  Compute in float32 or int32. The table in triton-kernel lists the limits, and what Ascend offers instead.
