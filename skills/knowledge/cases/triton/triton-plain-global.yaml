id: triton-plain-global
kind: incident
status: verified
phases: [triton_compile]
title: The kernel reads a plain global
symptom: >-
  CompilationError: add_generated.py:12: error: Cannot access global variable EPS from within @jit'ed function
signs:
  - 'Cannot access global variable'
cause: >-
  A kernel sees only those globals that are Triton's constants.
fix: >-
  Pass the value as an argument, or define it as EPS = tl.constexpr(1e-5).
