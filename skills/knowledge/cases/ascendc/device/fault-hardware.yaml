id: fault-hardware
kind: incident
status: unreproduced
phases: [device_fault]
title: The card itself is failing
symptom: >-
  RuntimeError: NPU function error: error code is 507054
signs:
  - '\b5070(10|5[3-5])\b'
cause: A lost heartbeat, or a memory or ECC fault. It is not the kernel's doing.
fix: Move to another card, and check this one with npu-smi info. Leave a reset to its administrator.
