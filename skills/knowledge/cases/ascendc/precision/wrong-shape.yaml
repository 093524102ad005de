id: wrong-shape
kind: incident
status: unreproduced
phases: [precision]
title: The output has another shape or dtype
symptom: >-
  case 1 (float32[8]): output 0 has shape [1], expected []
signs:
  - 'has shape .*, expected|shape mismatch|output \d+ is \w+, expected|outputs, expected'
cause: >-
  The host allocates the output, and its rule differs from PyTorch's: keepdim, a scalar of shape [], broadcasting, a
  convolution's size, or int64 indices.
fix: >-
  Work the shape and dtype out as the reference does, for every attribute, and return as many outputs, in its order.
