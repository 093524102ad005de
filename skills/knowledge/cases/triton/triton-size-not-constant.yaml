id: triton-size-not-constant
kind: incident
status: verified
phases: [triton_compile]
title: A block's size is not a constant
symptom: >-
  CompilationError: add_generated.py:12: error: arange's arguments must be of type tl.constexpr
signs:
  - 'must be of type tl.constexpr|must be a tl.constexpr|must have type .constexpr'
cause: >-
  Sizes are fixed when the kernel is compiled. A plain argument is not, and neither is a variable that the kernel
  assigns without an annotation.
fix: >-
  Declare the parameter as BLOCK: tl.constexpr, and a derived size as HALF: tl.constexpr = BLOCK // 2. Mask the lanes
  past the real length.
