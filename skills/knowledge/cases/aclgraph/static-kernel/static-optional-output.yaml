id: static-optional-output
kind: incident
status: unreproduced
title: An optional output is null in static compilation
symptom: >-
  static_kernel compile failed: sparse_values is nullptr
signs:
  - 'sparse_values'
keywords: [static kernel, 静态]
cause: The aclnn framework does not handle an optional output that is left out when it compiles statically.
fix: Leave this operator out of static compilation until the framework handles it.
