id: fault-scratch
kind: incident
status: verified
phases: [device_fault]
title: No UB left for a high-level call
symptom: >-
  k.cpp:9: Tanh overflows UB: it takes its scratch space from what is left [block 0 of 2]
signs:
  - 'takes its scratch space'
  - 'scratch'
cause: Tanh, Sigmoid, Erf and their like take scratch space from the UB that you have not allocated.
fix: Make the tiles smaller, or pass a LocalTensor<uint8_t> as the third argument.
reproduction:
  frame: kernel
  wrong: |-
    pipe.InitBuffer(spare, 189 * 1024);
    Tanh(y, x, 256);
  right: |-
    pipe.InitBuffer(spare, 128 * 1024);
    Tanh(y, x, 256);
