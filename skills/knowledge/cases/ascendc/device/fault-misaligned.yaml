id: fault-misaligned
kind: incident
status: verified
phases: [device_fault]
title: A UB operand off a 32-byte boundary
symptom: >-
  errorStr: The UB address accessed by the VEC instruction is not aligned.
signs:
  - 'misaligned UB|is not aligned|ADDR_MISALIGN|address misalign|unaligned UUB|not a multiple of 32'
cause: A view such as tile[row * width] starts on 32 bytes only if the width is a multiple of 8 floats or 16 halves.
fix: >-
  Pad each row in UB to 32 bytes, which DataCopyPad does for several chunks. To shift by a few elements, copy from
  global memory again, or Gather.
reproduction:
  frame: kernel
  wrong: Abs(y, x[n], 8);
  right: Abs(y, x[(n + 7) / 8 * 8], 8);
