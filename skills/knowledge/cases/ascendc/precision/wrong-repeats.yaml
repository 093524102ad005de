id: wrong-repeats
kind: incident
status: verified
phases: [precision]
title: More than 255 repeats
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [1] to [9]
  Note: k.cpp:9: Abs got 256 repeats, which wrapped to 0
signs:
  - 'repeats, which wrapped'
cause: The repeat count is 8 bits wide.
fix: Use the count form, or loop in steps of 255.
reproduction:
  frame: kernel
  wrong: Abs(y, x, 64, n + 156, UnaryRepeatParams{1, 1, 0, 0});
  right: Abs(y, x, 64, 255, UnaryRepeatParams{1, 1, 0, 0});
