id: launch-crash
kind: incident
status: unreproduced
phases: [launch]
title: The host process crashes
symptom: the process was killed by signal 11 (Segmentation fault)
signs:
  - 'signal (11|6|8)|Segmentation fault|returncode: -(6|11)|core dumped'
cause: >-
  Host code read or wrote device memory, divided by zero in its tiling, or passed other arguments than the wrapper or
  the aclnn function takes.
fix: >-
  Never dereference data_ptr() of an npu tensor. Compare the declaration with the definition. EXEC_NPU_CMD takes inputs,
  attributes, then outputs.
