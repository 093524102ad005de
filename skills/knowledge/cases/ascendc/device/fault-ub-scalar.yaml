id: fault-ub-scalar
kind: incident
status: verified
phases: [device_fault]
title: GetValue or SetValue outside a UB buffer
symptom: >-
  errorStr: When the D-cache reads and writes data to the UB, the response value returned by the bus is a non-zero
  value.
signs:
  - 'D-cache reads and writes data to the UB|[GS]etValue overruns its UB'
  - '[GS]etValue overruns its UB'
cause: >-
  The index is past the buffer, often a global index on a local tile, or the buffer itself lies past the end of UB.
fix: Index from the start of the tile, and check that all buffers together fit in 184 KiB.
reproduction:
  frame: kernel
  wrong: y.SetValue(256 + n, 1.0f);
  right: y.SetValue(n, 1.0f);
