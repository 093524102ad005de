id: wrong-weights
kind: incident
status: unreproduced
phases: [precision]
title: The candidate does not use the reference's weights
symptom: |-
  case 1 (float32[4, 64]): output 0: 256 of 256 elements are wrong
  Note: these weights of the reference were not handed over, since ModelNew has no clear place for them: bn.running_var [64]
signs:
  - 'weights of the reference were not handed over'
cause: >-
  The judge copies the reference's weights into ModelNew after its constructor has run. They are random, even those that
  start as ones or zeros.
fix: Make the same submodules and parameters as Model, under the same names, and pass their tensors to the kernel in forward.
