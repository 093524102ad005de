id: kernel-scalar-operand
kind: incident
status: verified
phases: [kernel_compile]
title: A binary call with a scalar operand, or with no count
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'Max'
signs:
  - 'no matching function for call to ''(?:AscendC::)?(?:Add|Sub|Mul|Div|Max|Min)'''
cause: >-
  Add, Sub, Mul, Div, Max and Min take (dst, a, b, count), where all three are LocalTensors of one type. They return
  nothing and take no scalars.
fix: >-
  With a scalar use Adds, Muls, Maxs or Mins; subtract by adding the negative, and divide by multiplying. For two
  scalars write a > b ? a : b. Copy a GlobalTensor into UB first.
reproduction:
  frame: kernel
  wrong: Max(y, x, 0.0f, 256);
  right: Maxs(y, x, 0.0f, 256);
