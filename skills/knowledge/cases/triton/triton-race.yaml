id: triton-race
kind: incident
status: verified
phases: [triton_runtime, triton_precision]
title: Programs race for an element
symptom: >-
  add_generated.py:12: programs race: program (1, 0, 0) loads element 0 of out_ptr, which program (0, 0, 0) writes in
  the same launch
signs:
  - 'programs race'
cause: >-
  A card runs a launch's programs side by side, in any order. None can count on another's stores, not even on program
  0 clearing an output.
fix: >-
  Give each element one writer. Add with tl.atomic_add into a tensor from torch.zeros, or finish the work in a second
  launch.
