id: wrong-race
kind: incident
status: verified
phases: [precision]
title: A copy and a vector call race
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [1] to [9]
  Note: k.cpp:9: Abs lacks synchronisation: it reads what DataCopy writes
signs:
  - 'lacks synchronisation'
cause: >-
  Copy-in, vector and copy-out run at the same time, and a TBuf orders nothing. On a card the result changes from run to
  run.
fix: Pass the tensor through a VECIN or VECOUT queue, or put SetFlag and WaitFlag between the two calls.
reproduction:
  frame: kernel
  wrong: |-
    DataCopy(work, gx, 256);
    Abs(y, work, 256);
  right: |-
    DataCopy(work, gx, 256);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    Abs(y, work, 256);
