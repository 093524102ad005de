id: sk-breaks
kind: knowledge
status: unreproduced
title: Operators in a super kernel's scope are not fused
symptom: The operators in the super kernel scope are not fused
signs:
  - '(?i:super_? ?kernel.*(not fused|break|未融合|断开))|SK.*(未融合|断开)'
keywords: [superkernel, super kernel, super_kernel, not fused]
cause: >-
  There are five kinds of break: a TBE operator, an AICPU one, host-side tiling, an event, and an all-core barrier.
fix: Find the operator at the break in a profile, and see which it is. The aclgraph-super-kernel skill has the table.
