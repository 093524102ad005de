id: sk-schedule-mode
kind: incident
status: unreproduced
title: A matmul cannot be fused
symptom: matmulV3 is not fused into the super kernel because of schedule_mode
signs:
  - 'schedule_mode'
keywords: [superkernel, super kernel, super_kernel, matmulV3]
cause: Its multi-core synchronising template needs schedule_mode 1, and a super kernel needs 0.
fix: Leave it outside the scope, or have it use a template with no such synchronisation.
