id: wrong-half-arithmetic
kind: knowledge
status: unreproduced
phases: [precision]
title: Rounding or overflow in half precision
symptom: >-
  case 2 (float16[4096]): 90 of 4096 elements are wrong, scattered from [7] to [4001]; at [7] got inf, expected 9
signs:
  - '(?:float16|bfloat16|half).*(?:scattered|throughout)|got -?inf'
cause: half has three digits and ends at 65504. PyTorch computes in float and rounds once.
fix: Cast to float on the way in, keep sums in float, and Cast back with CAST_RINT. Subtract the maximum before Exp.
