id: static-strides
kind: incident
status: workaround
title: Static compilation refuses a strided input
symptom: >-
  static_kernel compile failed: GetInputStride returned nullptr
signs:
  - 'GetInputStride'
keywords: [static kernel, 静态, stride]
cause: Strides do not reach the static path. A cure needs GE, aclnn and the operator compiler together.
fix: Make that input contiguous in the model.
