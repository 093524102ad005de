id: kernel-scalar-bf16
kind: incident
status: unreproduced
phases: [kernel_compile]
title: A scalar cast of bfloat16
symptom: >-
  fatal error: error in backend: not support bf16 type cast
signs:
  - 'not support bf16'
cause: The scalar unit does not convert bfloat16.
fix: Use ToFloat and ToBfloat16, or Cast the tensor to float before you read from it.
