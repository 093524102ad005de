id: fault-ub-capacity
kind: incident
status: verified
phases: [device_fault]
title: The buffers do not fit in UB
symptom: >-
  errorStr: VEC instruction error: the ub address out of bounds.CCU instruction address check error.
signs:
  - 'ub address out of bounds|overflows UB'
  - 'CCU instruction address check error|write address of the MTE instruction is out of range'
cause: >-
  All InitBuffer sizes together exceed 192 KiB, which no compiler checks. Mostly a tile is a whole row, or a block's
  whole share, and so grows with the input.
fix: >-
  Use a fixed tile and loop. Add up count x bytes of every buffer, and keep the sum under 184 KiB for the largest case.
reproduction:
  frame: kernel
  wrong: pipe.InitBuffer(queue, 2, 32768 * sizeof(float));
  right: pipe.InitBuffer(queue, 2, 8192 * sizeof(float));
