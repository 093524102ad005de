id: kernel-invented-reduction
kind: incident
status: verified
phases: [kernel_compile]
title: A reduction that does not exist
symptom: >-
  kernel/k.cpp:9:3: error: no member named 'ReduceAdd' in namespace 'AscendC'
signs:
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:\w*(?:Reduc|REDUC)\w*|Arg[mM](?:ax|in)|SUM|MAX|MIN|V(?:ec)?Sum)'''
cause: There is no ReduceAdd, ArgMax or enum of reduction kinds.
fix: >-
  Use ReduceSum, ReduceMax or ReduceMin(dst, src, work, count) on one row, and read dst.GetValue(0). For an index, pass
  true as a fifth argument and read dst[1] as an integer.
reproduction:
  frame: kernel
  wrong: AscendC::ReduceAdd(y, x, work, 256);
  right: AscendC::ReduceSum(y, x, work, 256);
