id: wrong-race
kind: incident
status: verified
phases: [precision, device_fault]
title: A buffer is used again while an earlier call may still be using it
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [1] to [9]
  Hazard: k.cpp:9: DataCopy lacks synchronisation: it writes dst while the Abs at k.cpp:8 may still be reading there
signs:
  - 'lacks synchronisation.* may still be (reading|writing)'
cause: >-
  The pipes of a core run at the same time, and so do its cube and vector cores. A TBuf orders nothing. On a card the
  result changes from run to run, most often from the second tile on.
fix: >-
  Add the flag or barrier that the message names, between the two lines that it names. In a loop the earlier line may be
  the previous round's. A queue adds its own flags, if the tensor goes through all four of its calls.
reproduction:
  frame: kernel
  wrong: |-
    Abs(y, x, 256);
    DataCopy(x, gx, 256);
  right: |-
    Abs(y, x, 256);
    SetFlag<HardEvent::V_MTE2>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);
    DataCopy(x, gx, 256);
