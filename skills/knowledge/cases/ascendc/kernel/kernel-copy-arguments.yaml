id: kernel-copy-arguments
kind: incident
status: verified
phases: [kernel_compile]
title: A copy with the wrong operands
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'DataCopy'
signs:
  - 'no matching function for call to ''(?:AscendC::)?(?:DataCopy|DataCopyPad|Copy)'''
cause: >-
  A copy is between tensors of one type, and one of them is local: no pointers, no scalars, no global to global. Copy
  has no count form on A2.
fix: >-
  DataCopy(dst, src[offset], count). DataCopyPad(local, global, DataCopyExtParams{1, bytes, 0, 0, 0},
  DataCopyPadExtParams<T>{}), and without the last argument on the way out.
reproduction:
  frame: kernel
  wrong: DataCopy(gy, gx, 256);
  right: DataCopy(gy, x, 256);
