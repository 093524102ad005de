id: fault-hang
kind: incident
status: unreproduced
phases: [device_fault]
title: The kernel never ends
symptom: >-
  errorStr: timeout or trap error.
signs:
  - 'timeout or trap|\b5070[13]4\b|ran out of time|timed out|^TIMEOUT'
cause: >-
  A loop does not advance or counts an unsigned value below 0, a queue or a flag is waited for in vain, or scalar code
  is simply too slow for this shape.
fix: >-
  Check for a tile of 0 and for total - start underflowing. Pair each AllocTensor with FreeTensor and each EnQue with
  DeQue. Replace per-element loops by vector calls, starting with the lines that follow
  "Where the time goes".
