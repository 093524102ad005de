id: capture-synchronise
kind: incident
status: unreproduced
phases: [capture]
title: A stream is synchronised during capture
symptom: >-
  RuntimeError: AclrtSynchronizeStreamWithTimeout, error code is 107027
signs:
  - '\b107027\b|synchronize captured-stream|stream is captured'
keywords: [max_num_seqs]
cause: >-
  Captured code waited for the device. In vLLM a capture size above max_num_seqs lets a prefill, which does so, into the
  graph.
fix: >-
  Keep cudagraph_capture_sizes at or below max_num_seqs, or use FULL_DECODE_ONLY. Failing that, remove the .item() or
  the branch on a tensor that the stack shows.
