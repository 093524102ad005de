id: fault-no-buffer
kind: incident
status: verified
phases: [device_fault]
title: A buffer that InitBuffer never set up
symptom: >-
  k.cpp:9: Get on a TBuf that InitBuffer has not set up [block 0 of 2]
signs:
  - 'InitBuffer has not set up|LocalTensor with no buffer'
cause: A TBuf, a queue or a LocalTensor is only a handle until it is given memory.
fix: Call InitBuffer for each, once, before the loop. Take every LocalTensor from Get, AllocTensor or DeQue.
reproduction:
  frame: kernel
  wrong: Abs(spare.Get<float>(), x, 8);
  right: |-
    pipe.InitBuffer(spare, 32);
    Abs(spare.Get<float>(), x, 8);
