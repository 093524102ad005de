id: fault-gm-overrun
kind: incident
status: verified
phases: [device_fault]
title: A copy runs past a global tensor
symptom: >-
  errorStr: The DDR address of the MTE instruction is out of range.
signs:
  - 'overruns global memory|DDR address of the MTE|MPU address access is invalid'
cause: >-
  The last tile or block takes a full length, an offset is added twice or overflows 32 bits, or the output was allocated
  too small.
fix: >-
  Use min(tile, total - start) with DataCopyPad, and int64_t offsets. Let a block with no work return. Check the
  output's shape.
reproduction:
  frame: kernel
  wrong: DataCopy(x, gx[200], 256);
  right: DataCopy(x, gx[200], 56);
