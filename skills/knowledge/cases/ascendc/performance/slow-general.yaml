id: slow-general
kind: knowledge
status: unreproduced
phases: [performance]
title: A correct kernel is slower than the reference
symptom: >-
  Speed-up: 0.31x
signs:
  - '(?i:speed-?up[:= ]+0\.|slower than|too slow)'
cause: Usually few cores are used, the tiles are small, or copies and compute take turns.
fix: >-
  In this order: launch on every core; make tiles of 16 KiB or more, with many short rows in one; double the queues;
  fuse launches. See ascendc-optimize.
