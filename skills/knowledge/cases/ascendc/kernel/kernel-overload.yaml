id: kernel-overload
kind: knowledge
status: verified
phases: [kernel_compile]
title: No overload takes these arguments
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'Gather'
signs:
  - 'no matching (member )?(function|constructor)|too (few|many) (template )?arguments'
cause: The call exists, but with another number, order or type of arguments. The notes say how each form differs.
fix: >-
  Find its signature in the ascendc-api skill or the headers. Most are (dst, sources..., count), on LocalTensors of one
  type.
reproduction:
  frame: kernel
  wrong: Gather(y, x, 256);
  right: |-
    Duplicate(work.ReinterpretCast<uint32_t>(), 0u, 256);
    Gather(y, x, work.ReinterpretCast<uint32_t>(), 0, 256);
