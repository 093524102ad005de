id: wrong-compare-count
kind: incident
status: verified
phases: [precision]
title: Compare leaves the last elements out
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [64] to [99]
  Note: k.cpp:9: Compare of 100 elements left the last 36 uncompared
signs:
  - 'uncompared'
cause: Compare works in whole repeats of 256 bytes.
fix: Round its count up to 64 floats or 128 halves, and size the buffers for that.
reproduction:
  frame: kernel
  wrong: Compare(work.ReinterpretCast<uint8_t>(), x, y, CMPMODE::GT, n);
  right: Compare(work.ReinterpretCast<uint8_t>(), x, y, CMPMODE::GT, (n + 63) / 64 * 64);
