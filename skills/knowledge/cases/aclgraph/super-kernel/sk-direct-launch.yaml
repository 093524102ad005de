id: sk-direct-launch
kind: knowledge
status: unreproduced
title: Fusing an operator that is launched with <<<>>>
symptom: How to fuse a <<<>>> kernel into a super kernel
signs:
  - 'SK_BIND'
keywords: [superkernel, super kernel, super_kernel, '<<<']
cause: It has no entry that a super kernel can call.
fix: Give it one, and register that with SK_BIND. To make it static too, fold its tiling data into constants.
