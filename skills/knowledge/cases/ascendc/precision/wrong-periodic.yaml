id: wrong-periodic
kind: incident
status: unreproduced
phases: [precision]
title: Wrong elements at a regular step
symptom: >-
  case 1 (float32[100]): 4 of 100 elements are wrong, in runs of up to 2 that start every 50 elements, from element 48
  on
signs:
  - 'in runs of up to|in one block of|in columns \d|at the start of (every|\d+ of)'
cause: >-
  The step is a tile, a row or a block's share. A length there is not a multiple of 32 bytes, or an offset or a stride
  is off.
fix: >-
  Match the step to your tiling. Use DataCopyPad for each piece, and keep the padded width in UB apart from the true one
  in global memory.
