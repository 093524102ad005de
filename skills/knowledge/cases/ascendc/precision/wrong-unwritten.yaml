id: wrong-unwritten
kind: incident
status: verified
phases: [precision]
title: Memory that nothing has written
symptom: >-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [3] to [90]; at [3] got NaN, expected 0.5
signs:
  - 'memory that nothing has'
  - 'got NaN'
cause: >-
  Fresh UB and fresh outputs hold garbage, which the emulator shows as NaN. An accumulator was not cleared, padding was
  read, or no block wrote these elements.
fix: >-
  Duplicate 0 into accumulators, pass the true count to reductions, and check that the blocks cover the output. Allocate
  with zeros before atomic adds.
reproduction:
  frame: kernel
  wrong: Add(work, work, x, 256);
  right: |-
    Duplicate(work, 0.0f, 256);
    Add(work, work, x, 256);
