id: sk-debug
kind: knowledge
status: unreproduced
title: Looking inside a super kernel
symptom: How to debug or profile inside a super kernel
signs:
  - 'ASCEND_PROF_SK_ON|debug_sync_all|debug_op_exec_trace|ValueWait'
keywords: [superkernel, super kernel, super_kernel, profil, debug]
cause: A profile shows it as one operator, and msprof overstates EventWait in it.
fix: >-
  ASCEND_PROF_SK_ON records the timing inside. debug_sync_all, debug_op_exec_trace and debug_cross_core_sync_check find
  races and hangs.
