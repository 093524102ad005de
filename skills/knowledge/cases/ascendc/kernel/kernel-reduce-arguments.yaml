id: kernel-reduce-arguments
kind: incident
status: verified
phases: [kernel_compile]
title: A reduction with the wrong arguments
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'ReduceSum'
signs:
  - 'no matching function for call to ''(?:AscendC::)?(?:\w*Reduce\w+|Sum|Mean)'''
  - '''void'''
cause: A reduction returns nothing, takes no axis, and needs a work tensor. Its result goes into a tensor.
fix: >-
  ReduceSum(dst, src, work, count), and the same for ReduceMax and ReduceMin, with three LocalTensors of one type. Then
  read dst.GetValue(0). Reduce one row at a time.
reproduction:
  frame: kernel
  wrong: ReduceSum(y, x, 256);
  right: |-
    ReduceSum(y, x, work, 256);
    const float sum = y.GetValue(0);
