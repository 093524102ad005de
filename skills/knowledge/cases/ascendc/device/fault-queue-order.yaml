id: fault-queue-order
kind: incident
status: verified
phases: [device_fault]
title: Queue calls out of order
symptom: >-
  k.cpp:9: DeQue found the queue empty [block 0 of 2]
signs:
  - 'found the queue empty|its depth is|already returned|still in the queue|did not come from this queue'
cause: >-
  Each tensor goes AllocTensor, EnQue, DeQue, FreeTensor, once, on one queue. The depth is how many may be queued at a
  time.
fix: Follow that order on every path. To load the next tile before you take the last, declare TQue<position, 2>.
reproduction:
  frame: kernel
  wrong: |-
    pipe.InitBuffer(queue, 1, 1024);
    y = queue.DeQue<float>();
  right: |-
    pipe.InitBuffer(queue, 1, 1024);
    queue.EnQue(queue.AllocTensor<float>());
    y = queue.DeQue<float>();
