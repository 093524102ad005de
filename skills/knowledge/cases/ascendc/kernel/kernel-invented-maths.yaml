id: kernel-invented-maths
kind: incident
status: verified
phases: [kernel_compile]
title: An invented maths call
symptom: >-
  kernel/k.cpp:9:3: error: no member named 'Log1p' in namespace 'AscendC'
signs:
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:Log1p|Expm1|Pows?|Maximums?|Minimums?|Square|Softplus|Elu|Selu|Mish|Hard\w+|Recip\w*|Vec(?:Add|Sub|Mul|Div|Max|Min|Exp)\w*|Softmax)'''
cause: AscendC does not follow the names of PyTorch or NumPy.
fix: >-
  Log1p: Adds, then Ln. Expm1: Exp, then Adds. Pow: Power, or Mul for a square. Maximum: Max or Maxs. Build activations
  from Exp, Ln, Tanh, Maxs and Mins. See ascendc-api.
reproduction:
  frame: kernel
  wrong: AscendC::Log1p(y, x, 256);
  right: |-
    AscendC::Adds(work, x, 1.0f, 256);
    AscendC::Ln(y, work, 256);
