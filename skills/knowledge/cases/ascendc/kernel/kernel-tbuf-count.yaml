id: kernel-tbuf-count
kind: incident
status: verified
phases: [kernel_compile]
title: A buffer count given to a TBuf
symptom: >-
  kernel/k.cpp:9:3: error: static assertion failed due to requirement 'TBuf<AscendC::TPosition::VECCALC>::isTQue'
signs:
  - 'isTQue|TBuf takes no buffer count|call to ''InitBuffer'''
cause: InitBuffer has one form for a queue and one for a TBuf, and none for a tensor.
fix: pipe.InitBuffer(queue, count, bytes), but pipe.InitBuffer(tbuf, bytes). Then take the tensor with tbuf.Get<T>().
reproduction:
  frame: kernel
  wrong: pipe.InitBuffer(spare, 1, 1024);
  right: pipe.InitBuffer(spare, 1024);
