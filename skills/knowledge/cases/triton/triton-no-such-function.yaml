id: triton-no-such-function
kind: incident
status: verified
phases: [triton_compile]
title: There is no such function
symptom: >-
  CompilationError: add_generated.py:12: error: module 'triton.language' has no attribute 'pow'
signs:
  - 'module .* has no attribute'
cause: >-
  tl has only the common functions, and CUDA's libdevice does not exist on Ascend.
fix: >-
  Import libdevice from triton.language.extra.cann for pow, tanh, log1p, round and the like. Write a mean as tl.sum(x,
  axis) / count.
