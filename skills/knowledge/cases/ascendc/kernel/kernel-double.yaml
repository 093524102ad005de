id: kernel-double
kind: incident
status: verified
phases: [kernel_compile]
title: double in a kernel
symptom: >-
  kernel/k.cpp:9:3: error: double precision operation is not allowed in aicore function
signs:
  - 'double precision (operation|floating)'
cause: The core has no double. A literal such as 0.5 is one, and so is a double argument or tiling field.
fix: End each literal with f, and pass scalars as float.
reproduction:
  frame: kernel
  wrong: y.SetValue(0, x.GetValue(0) * 0.1);
  right: y.SetValue(0, x.GetValue(0) * 0.1f);
