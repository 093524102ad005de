id: graph-wrong-early-free
kind: incident
status: unreproduced
phases: [precision, runtime]
title: A side stream reads a tensor that was freed
symptom: aclgraph results are wrong now and then with multi-stream
signs:
  - 'record_stream'
keywords: [graph, 图模式, multi-stream, 多流, now and then, 偶现]
cause: >-
  The allocator reuses a tensor as soon as the main stream is done with it, while the side stream still reads it.
fix: Call tensor.record_stream(side) on each input of the side stream.
