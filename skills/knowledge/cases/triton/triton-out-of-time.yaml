id: triton-out-of-time
kind: incident
status: verified
phases: [triton_runtime]
title: The kernel ran out of time
symptom: >-
  LaunchError: add_generated.py:12: the kernel ran out of time: the interpreter had 600 s for the call
signs:
  - 'ran out of time'
cause: >-
  A loop never ends, or the kernel works on a few elements at a time.
fix: >-
  Check that each while loop makes progress. Load blocks of thousands of elements instead of single ones.
