id: kernel-libm
kind: incident
status: verified
phases: [kernel_compile]
title: A function of the C library in a kernel
symptom: >-
  kernel/k.cpp:9:3: error: use of undeclared identifier 'expf'
signs:
  - '(?:call to|identifier|member named) ''(?:std::)?(?:exp|expm1|log|log2|log10|log1p|pow|sqrt|rsqrt|tanh|erf|fabs|fmax|fmin|floor|ceil|round|sin|cos|tan|fmod|isnan|isinf)f?'''
cause: A kernel has no libm. Its only scalar maths is sqrt.
fix: >-
  Use the vector call (Exp, Ln, Tanh, Power, Abs), on a tensor of 8 elements if you need one value. Write sqrtf as sqrt.
  Pass constants from the host.
reproduction:
  frame: kernel
  wrong: y.SetValue(0, expf(x.GetValue(0)));
  right: Exp(y, x, 1);
