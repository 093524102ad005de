id: fault-race
kind: incident
status: verified
phases: [device_fault]
title: A call reads data that has not arrived yet
symptom: >-
  k.cpp:9: Abs lacks synchronisation: it reads src before the DataCopy at k.cpp:8 has written there. Any card loses this
  race [block 0 of 2]
signs:
  - 'Any card loses this race'
cause: >-
  A copy-in takes hundreds of cycles, and another pipe does not wait for it unless it is told to. The compiler adds no such
  flag, and on a cube core it adds none at all.
fix: >-
  Put SetFlag and WaitFlag at each step of the data's way: MTE2_V and V_MTE3 on a vector core; MTE2_MTE1, MTE1_M and M_FIX
  on a cube core. Or pass each tensor through EnQue and DeQue.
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
