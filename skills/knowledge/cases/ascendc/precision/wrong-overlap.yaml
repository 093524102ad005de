id: wrong-overlap
kind: incident
status: verified
phases: [precision, device_fault]
title: A high-level call in place
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, throughout, from [0] to [99]
  Note: k.cpp:9: Sigmoid has dst overlapping src
signs:
  - 'dst overlapping src'
cause: Tanh, Sigmoid, Erf, Log, Power and a widening Cast write dst before they have read all of src.
fix: Give dst a buffer of its own.
reproduction:
  frame: kernel
  wrong: Sigmoid(x, x, 256);
  right: Sigmoid(y, x, 256);
