id: static-core-limit
kind: knowledge
status: unreproduced
title: A core limit is lost with static kernels
symptom: With static kernel on, limit_core_num has no effect
keywords: [static kernel, 静态, limit_core_num, 控核, coreNum]
cause: >-
  A package is compiled for a number of cube and vector cores. With several installed, aclnn may choose one built with
  no limit.
fix: >-
  Remove the stale packages and compile under the limit. Follow the count from the first FX graph to the last, then
  through the runtime's queue to the launch.
