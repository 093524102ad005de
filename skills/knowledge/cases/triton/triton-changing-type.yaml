id: triton-changing-type
kind: incident
status: verified
phases: [triton_compile]
title: A variable changes its type in a loop or a branch, or a mask holds numbers
symptom: >-
  CompilationError: add_generated.py:12: error: Loop-carried variable total has initial type int32 but is re-assigned
  to fp32 in loop
signs:
  - 'Loop-carried variable|Mismatched type for|initial value for .* is of type|a mask must hold booleans'
cause: >-
  A variable keeps one shape and dtype through a loop, and in both branches of an if. A literal such as 0 is an int32
  scalar. A mask must be boolean.
fix: >-
  Create it with tl.zeros or tl.full in the shape and dtype that it will have, and cast what is assigned to it. Make a
  mask with a comparison.
