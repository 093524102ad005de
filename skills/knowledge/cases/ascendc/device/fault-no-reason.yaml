id: fault-no-reason
kind: knowledge
status: unreproduced
phases: [device_fault]
title: A core exception with no reason given
symptom: >-
  RuntimeError: NPU function error: AclrtSynchronizeDeviceWithTimeout, error code is 507035
signs:
  - '\b5070(35|15|11)\b|core execution is abnormal|exception of ai'
cause: >-
  A launch is asynchronous, so the fault shows at the next synchronisation. The code says only which kind of core; the
  commonest reason is buffers larger than UB.
fix: >-
  Run again with ASCEND_LAUNCH_BLOCKING=1 and ASCEND_SLOG_PRINT_TO_STDOUT=1, and read what follows "errorStr:". Or run
  it on the emulator, which names the line.
