id: fault-flag
kind: incident
status: verified
phases: [device_fault]
title: WaitFlag with no SetFlag
symptom: >-
  k.cpp:9: WaitFlag would hang [block 0 of 2]
signs:
  - 'WaitFlag would hang|has no WaitFlag|again, which can hang|no matching CrossCoreSetFlag|ids run from 0|ReleaseEventID'
cause: >-
  A wait needs an earlier set with the same event and the same id, and each set needs its wait. Ids 6 and 7 are reserved.
fix: >-
  Write the two side by side, with an id from FetchEventID. Or pass the tensor through a queue, which does this for you.
reproduction:
  frame: kernel
  wrong: |-
    SetFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::S_V>(EVENT_ID0);
  right: |-
    SetFlag<HardEvent::V_S>(EVENT_ID0);
    WaitFlag<HardEvent::V_S>(EVENT_ID0);
