id: triton-ub-overflow
kind: incident
status: verified
phases: [triton_compile]
title: The blocks do not fit in UB
symptom: >-
  CompilationError: add_generated.py:12: error: ub overflow, requires 2097152 bits while 1572864 bits available
signs:
  - 'ub overflow'
cause: >-
  A core has 192 KiB for all live blocks, or half of that with double buffering. A block that is sized by the input,
  as by next_power_of_2(width), outgrows it on a long row.
fix: >-
  Give the block a fixed size of a few thousand elements, and loop over the row with a float32 accumulator.
