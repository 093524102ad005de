id: wrong-formula
kind: knowledge
status: unreproduced
phases: [precision]
title: The values are wrong throughout
symptom: >-
  [FAIL] Output mismatch
signs:
  - 'throughout,|Output mismatch|Mismatched elements|Tensor-likes'
cause: >-
  The kernel computes something else: another axis, default or variant (tanh or erf GELU, biased variance), a strided
  input taken as contiguous, or weights of its own.
fix: >-
  Work one element out by hand from the reference. Make inputs contiguous, and create parameters as Model does. If only
  some elements are wrong, look at tails and at SetValue from several cores.
