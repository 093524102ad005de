id: static-const-tiling
kind: incident
status: unreproduced
title: A custom operator compiles only dynamically
symptom: >-
  static_kernel: op_kernel/a.h:9:3: error: cannot initialize a member subobject of type 'Tiling *' with an rvalue of
  type 'const Tiling *'
signs:
  - 'initialize a member.*const'
keywords: [static kernel, 静态]
cause: The operator's source drops a const, which only static compilation brings out.
fix: Declare the member, and what it is passed to, const.
