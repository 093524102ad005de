id: sk-enable
kind: knowledge
status: unreproduced
title: Turning super kernels on
symptom: How to enable super kernel for a new model
signs:
  - 'super_kernel_scope|auto_op_parallel'
keywords: [superkernel, super kernel, super_kernel, enable, 开启]
cause: They need the npugraph_ex backend, now apart from torchair, and a marked scope.
fix: >-
  Select that backend, mark the range with super_kernel_scope, list the operators that need a cache flush, and compare
  with an unfused run. auto_op_parallel overlaps cube and vector work.
