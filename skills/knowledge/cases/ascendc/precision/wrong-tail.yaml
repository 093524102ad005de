id: wrong-tail
kind: incident
status: verified
phases: [precision]
title: The last elements are wrong
symptom: >-
  case 1 (float32[100]): 4 of 100 elements are wrong, in the tail: all among the last 4
signs:
  - 'was rounded down to'
  - 'in the tail: |at the end of (every|\d+ of)'
cause: DataCopy rounds its length down to 32 bytes, or the split over blocks and tiles drops the remainder.
fix: Round the number of tiles up, give the last one min(tile, total - start), and move it with DataCopyPad.
reproduction:
  frame: kernel
  wrong: DataCopy(gy, x, n);
  right: DataCopyPad(gy, x, DataCopyExtParams{1, static_cast<uint32_t>(n * sizeof(float)), 0, 0, 0});
