id: triton-pytorch-computes
kind: incident
status: verified
phases: [triton_submission]
title: PyTorch did the computing
symptom: >-
  aten::add is not allowed on the npu device: a kernel must do the computing
signs:
  - 'is not allowed|must (do|move) the|no kernel made an output|no kernel was launched'
cause: >-
  Host code may only allocate, view, fill and copy. That includes small steps, such as a final division or the sum of
  partial results.
fix: >-
  Move the step into the kernel, or into a second kernel. Work out scalars with plain Python numbers.
