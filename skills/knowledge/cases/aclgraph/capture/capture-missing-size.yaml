id: capture-missing-size
kind: incident
status: unreproduced
phases: [capture]
title: No graph for the smallest MTP batch
symptom: |-
  File "acl_graph.py", line 9, in capture_graph_task
  KeyError: 4
signs:
  - 'capture_graph_task'
keywords: [KeyError, MTP, cudagraph_capture_size]
cause: >-
  With k speculative tokens a decode step has a multiple of k + 1 tokens, and the capture sizes lack that number: [2,
  12, 24] with k = 3 lacks 4.
fix: Make each size a multiple of k + 1, and include k + 1 itself.
