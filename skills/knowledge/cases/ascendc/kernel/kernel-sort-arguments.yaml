id: kernel-sort-arguments
kind: incident
status: verified
phases: [kernel_compile]
title: A sort with the wrong arguments
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'Sort'
signs:
  - 'no matching function for call to ''(?:AscendC::)?(?:Sort\w*|MrgSort|Extract|TopK)'''
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:(?:SORT|Sort|Top[kK])\w*)'''
cause: >-
  Sorting works on groups of 32, largest first, and writes 8-byte records of a score and an index. It has no order flag.
fix: >-
  Sort<T, true>(records, scores, indices, scratch, groups), then Extract(values, indices, records, groups). Pad with
  -inf, and negate for ascending order. See ascendc-indexing.
reproduction:
  frame: kernel
  wrong: Sort<float, true>(y, x, 64);
  right: |-
    CreateVecIndex(x[64].ReinterpretCast<int32_t>(), 0, 64);
    Sort<float, true>(y, x, x[64].ReinterpretCast<uint32_t>(), work, 2);
