id: fault-queue-leak
kind: incident
status: verified
phases: [device_fault]
title: A queue has no free buffer
symptom: >-
  k.cpp:9: AllocTensor found no free buffer: the queue has 1, of which 0 await DeQue and 1 await FreeTensor [block 0 of
  2]
signs:
  - 'await FreeTensor'
cause: A tensor was not returned, or more are held at once than InitBuffer gave. On a card this hangs.
fix: Call FreeTensor on every path. Keep long-lived and scratch tensors in a TBuf.
reproduction:
  frame: kernel
  wrong: |-
    pipe.InitBuffer(queue, 1, 1024);
    for (int i = 0; i < 2; ++i) y = queue.AllocTensor<float>();
  right: |-
    pipe.InitBuffer(queue, 1, 1024);
    for (int i = 0; i < 2; ++i) {
      y = queue.AllocTensor<float>();
      queue.FreeTensor(y);
    }
