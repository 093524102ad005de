id: kernel-unary-arguments
kind: incident
status: verified
phases: [kernel_compile]
title: A vector function called on a scalar
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'Exp'
signs:
  - 'no matching function for call to ''(?:AscendC::)?(?:Exp|Ln|Log|Log2|Abs|Sqrt|Rsqrt|Reciprocal|Relu|Tanh|Sigmoid|Erf|Gelu|Sin|Cos|Floor|Ceil|Sign|Power|Silu|Swish)'''
cause: These calls work on LocalTensors, as (dst, src, count), and return nothing.
fix: >-
  Put the value in a tensor, call it there and read it back with GetValue. A scalar square root is sqrt(v). Power takes
  (dst, base, exponent, count).
reproduction:
  frame: kernel
  wrong: const float e = Exp(x.GetValue(0));
  right: |-
    Exp(y, x, 1);
    const float e = y.GetValue(0);
