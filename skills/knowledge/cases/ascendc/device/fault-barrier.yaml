id: fault-barrier
kind: incident
status: verified
phases: [device_fault]
title: SyncAll that some block never reaches
symptom: >-
  k.cpp:9: SyncAll would hang: 1 cores never reach barrier number 1 [block 0 of 2]
signs:
  - 'never reach barrier|can run at once'
cause: A block returned early or loops fewer times, or there are more blocks than cores.
fix: >-
  Let every block call it equally often, launch no more blocks than there are cores, and declare the kernel __mix__(0,
  1). Two launches need no barrier.
reproduction:
  frame: kernel
  wrong: if (GetBlockIdx() == 0) SyncAll();
  right: SyncAll();
