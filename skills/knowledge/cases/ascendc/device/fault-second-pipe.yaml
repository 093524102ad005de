id: fault-second-pipe
kind: incident
status: verified
phases: [device_fault]
title: A second TPipe, or InitBuffer in a loop
symptom: >-
  k.cpp:9: TPipe finds a second one alive [block 0 of 2]
signs:
  - 'second one alive|at most 64'
cause: A core has one TPipe at a time and 64 buffers, and InitBuffer never gives memory back.
fix: Make one TPipe in the kernel's entry and pass it on. Set buffers up once, or call Reset between stages.
reproduction:
  frame: kernel
  wrong: TPipe another;
  right: pipe.Reset();
