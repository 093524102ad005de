id: sk-aicpu
kind: knowledge
status: unreproduced
title: An AICPU operator or a saved tensor breaks fusion
symptom: The super kernel stops at an aicpu operator
signs:
  - 'task_breaker_bypass'
keywords: [superkernel, super kernel, super_kernel, aicpu, aggressive_opt_strategies]
cause: >-
  A task that is not for the AI cores ends fusion across streams. Saving a tensor for debugging adds such a task.
fix: >-
  Turn on task_breaker_bypass, in aggressive_opt_strategies, which also has a bypass for value waits. Check accuracy
  afterwards.
