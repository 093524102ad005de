id: wrong-cache-line
kind: incident
status: verified
phases: [precision, device_fault]
title: Two cores SetValue into one cache line
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [1] to [9]
  Note: k.cpp:9: SetValue lost 4 bytes: block 1 wrote to the same 64-byte cache line
signs:
  - 'same 64-byte cache line'
cause: SetValue on global memory goes through a per-core cache that is written back in whole lines.
fix: Collect results in UB and write them with DataCopyPad, or give each core whole 64-byte lines.
reproduction:
  frame: kernel
  wrong: gy.SetValue(GetBlockIdx(), 1.0f);
  right: DataCopyPad(gy[GetBlockIdx()], x, DataCopyExtParams{1, sizeof(float), 0, 0, 0});
