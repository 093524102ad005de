id: kernel-redeclared
kind: incident
status: verified
phases: [kernel_compile]
title: A name declared twice
symptom: >-
  kernel/k.cpp:9:3: error: redefinition of 'x'
signs:
  - 'redefinition of|cannot be redeclared|redeclared as|is ambiguous'
cause: Two declarations in one scope share the name, or yours meets one of AscendC's.
fix: >-
  Delete or rename one. Give a header #pragma once.
reproduction:
  frame: kernel
  wrong: float n = 0;
  right: float total = 0;
