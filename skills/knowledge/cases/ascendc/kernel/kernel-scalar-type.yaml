id: kernel-scalar-type
kind: incident
status: verified
phases: [kernel_compile]
title: A scalar whose type is not the tensor's
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'Muls'
signs:
  - 'no matching function for call to ''(?:AscendC::)?(?:Adds|Muls|Maxs|Mins|Duplicate|LeakyRelu|Axpy)'''
  - 'deduced conflicting types'
cause: >-
  One template parameter covers the tensors and the scalar, so 2 or 2.0 does not go with float, nor 2.0f with half.
fix: >-
  Call (dst, src, static_cast<T>(value), count), or Duplicate(dst, static_cast<T>(value), count). The value is a scalar,
  such as t.GetValue(0), never a tensor.
reproduction:
  frame: kernel
  wrong: Muls(y, x, 2, 256);
  right: Muls(y, x, 2.0f, 256);
