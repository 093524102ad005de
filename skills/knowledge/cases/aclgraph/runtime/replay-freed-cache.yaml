id: replay-freed-cache
kind: incident
status: unreproduced
phases: [runtime, capture]
title: Recapture touches a freed KV cache
symptom: |-
  File "acl_graph.py", line 9, in wake_up
  RuntimeError: aclnnNonzero: error code is 507011
signs:
  - 'aclnnNonzero'
keywords: ['507011', wake_up, wakeup]
cause: Sleep released the cache, and recapture ran before it was back.
fix: Restore the cache, and all that points into it, before recapturing.
