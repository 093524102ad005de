id: kernel-host-function
kind: incident
status: verified
phases: [kernel_compile]
title: A kernel calls a function that is not __aicore__
symptom: |-
  kernel/k.cpp:9:3: error: no matching function for call to 'helper'
  kernel/k.cpp:2:7: note: candidate function not viable: call to [host] function from [aicore] function
signs:
  - '\[host\] function'
cause: A function with no __aicore__ is compiled for the host alone, and so is new.
fix: >-
  Declare your helper __aicore__ inline, constructors too. If it is the toolkit's or the C library's, do that work on
  the host or with vector calls.
reproduction:
  frame: kernel
  wrong: |-
    struct Sizes { static uint32_t half_of(uint32_t m) noexcept { return m / 2; } };
    Abs(y, x, Sizes::half_of(n));
  right: |-
    struct Sizes { __aicore__ static uint32_t half_of(uint32_t m) noexcept { return m / 2; } };
    Abs(y, x, Sizes::half_of(n));
