id: fault-copy-units
kind: incident
status: verified
phases: [device_fault]
title: The fields of a copy in the wrong units
symptom: >-
  k.cpp:9: DataCopyPad got blockLen 13; it counts bytes [block 0 of 2]
signs:
  - 'blockLen \d+|blockCount \d+|at most 32 bytes'
cause: >-
  DataCopyPad counts blockLen in bytes, and DataCopy in 32-byte blocks. blockCount is at most 4095, and each padding at
  most 32 bytes.
fix: >-
  Pass count * sizeof(T). A stride is the gap between chunks: bytes on the global side, blocks on the UB side.
reproduction:
  frame: kernel
  wrong: DataCopyPad(gy, x, DataCopyExtParams{1, 13, 0, 0, 0});
  right: DataCopyPad(gy, x, DataCopyExtParams{1, 13 * sizeof(float), 0, 0, 0});
