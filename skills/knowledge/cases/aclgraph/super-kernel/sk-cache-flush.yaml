id: sk-cache-flush
kind: knowledge
status: unreproduced
title: Data caches are flushed twice
symptom: The super kernel spends its time in DCCI
signs:
  - '(?i:\bdcci)'
keywords: [superkernel, super kernel, super_kernel, dcci]
cause: GetValue and SetValue flush by themselves, and the framework flushes everything again.
fix: >-
  Turn that off with dcci_disable_on_kernel, and list in dcci_before_kernel_start only the operators that write shared
  memory. Check accuracy.
