id: wrong-estimate
kind: incident
status: verified
phases: [precision]
title: Reciprocal and Rsqrt are estimates
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, throughout, from [0] to [99]
  Note: k.cpp:9: Rsqrt is only an estimate on the chip
signs:
  - 'only an estimate'
cause: They give about three digits, too few for float32.
fix: Use Sqrt, and Div with a tensor of ones. For one value, 1.0f / sqrt(v).
reproduction:
  frame: kernel
  wrong: Reciprocal(y, x, 256);
  right: |-
    Duplicate(work, 1.0f, 256);
    Div(y, work, x, 256);
