id: triton-wrong-values
kind: knowledge
status: unreproduced
phases: [triton_precision]
title: Many elements are wrong
symptom: >-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered
signs:
  - 'elements are wrong'
cause: >-
  Masked lanes reach a reduction, the kernel accumulates in 16 bits, or the offsets assume a contiguous input.
fix: >-
  Give each masked load a neutral other, cast to tl.float32 after loading, and call contiguous() on the host. Then
  compare each step with the reference.
