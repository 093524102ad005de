id: kernel-buffer-members
kind: incident
status: verified
phases: [kernel_compile]
title: A queue's call on a TBuf or a TPipe, or the reverse
symptom: >-
  kernel/k.cpp:9:3: error: no member named 'Get' in 'AscendC::TQue<AscendC::TPosition::VECIN, 1, 0>'
signs:
  - '(?:no member named ''\w+'' in|private member of) ''(?:AscendC::)?T(?:Que|Buf|Pipe)|call to ''(?:AllocTensor|DeQue|EnQue|FreeTensor|Get)'''
cause: A TPipe only sets buffers up. A TQue lends tensors; a TBuf is one tensor.
fix: >-
  queue.AllocTensor<T>(), EnQue(t), DeQue<T>() and FreeTensor(t); tbuf.Get<T>(). Give the element type, and in a
  template write queue.template DeQue<T>().
reproduction:
  frame: kernel
  wrong: |-
    pipe.InitBuffer(queue, 1, 1024);
    y = pipe.AllocTensor<float>();
  right: |-
    pipe.InitBuffer(queue, 1, 1024);
    y = queue.AllocTensor<float>();
