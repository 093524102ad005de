id: triton-grid-too-large
kind: incident
status: verified
phases: [triton_runtime]
title: The grid has too many programs
symptom: >-
  LaunchError: npu kernel fault: coreDim=70000 can't be greater than UINT16_MAX
signs:
  - 'coreDim=\d+ can.t be greater'
cause: >-
  Ascend launches at most 65,535 programs, and runs only one on each core at a time.
fix: >-
  Launch min(tiles, cores) programs, and loop with range(tl.program_id(0), tiles, tl.num_programs(0)).
