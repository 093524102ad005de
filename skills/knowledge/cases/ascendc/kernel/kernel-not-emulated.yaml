id: kernel-not-emulated
kind: incident
status: verified
phases: [kernel_compile]
title: A real call that the emulator lacks
symptom: >-
  kernel/k.cpp:9:3: error: 'DeepNorm' is a real API, but is not in the emulator
signs:
  - 'is not in the emulator'
cause: It would compile on a card, but cannot be judged here.
fix: >-
  Build the step from the calls in the ascendc-api skill: a norm from ReduceSum, padding from DataCopyPad, and an
  intrinsic's work from the call above it.
reproduction:
  frame: kernel
  wrong: AscendC::DeepNorm(y, x, work);
