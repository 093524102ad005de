id: kernel-undeclared
kind: knowledge
status: verified
phases: [kernel_compile]
title: A name that is not declared where it is used
symptom: >-
  kernel/k.cpp:9:3: error: use of undeclared identifier 'tile_'
signs:
  - 'use of undeclared identifier|unknown type name|no template named ''\w+''($|;)'
cause: >-
  It is a variable or member that was never declared, an API name without AscendC::, or a name that does not exist.
fix: Declare it before its use, or qualify it. Check an API name in the ascendc-api skill.
reproduction:
  frame: kernel
  wrong: Abs(y, x, tile);
  right: |-
    const int32_t tile = 256;
    Abs(y, x, tile);
