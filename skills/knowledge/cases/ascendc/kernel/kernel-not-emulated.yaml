id: kernel-not-emulated
kind: incident
status: verified
phases: [kernel_compile]
title: A real call that the emulator lacks
symptom: >-
  kernel/k.cpp:9:3: error: 'TopK' is a real API, but is not in the emulator
signs:
  - 'is not in the emulator'
cause: It would compile on a card, but cannot be judged here.
fix: >-
  Build the step from the calls in the ascendc-api skill: a norm from ReduceSum, a top k from Sort, quantisation from
  Muls and Cast.
reproduction:
  frame: kernel
  wrong: AscendC::RmsNorm(y, x, work);
