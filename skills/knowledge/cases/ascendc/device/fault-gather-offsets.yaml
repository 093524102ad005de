id: fault-gather-offsets
kind: incident
status: verified
phases: [device_fault]
title: Gather with a wild offset
symptom: >-
  k.cpp:9: Gather got byte offset 3 for element 0 [block 0 of 2]
signs:
  - 'Gather.*byte offset'
cause: Gather takes offsets in bytes, as uint32_t, each a multiple of the element's size and inside UB.
fix: Multiply indices by sizeof(T), wrap negative ones, and fill the padding of the offsets too.
reproduction:
  frame: kernel
  wrong: |-
    Duplicate(work.ReinterpretCast<uint32_t>(), 3u, 8);
    Gather(y, x, work.ReinterpretCast<uint32_t>(), 0, 8);
  right: |-
    Duplicate(work.ReinterpretCast<uint32_t>(), 3u * 4u, 8);
    Gather(y, x, work.ReinterpretCast<uint32_t>(), 0, 8);
