id: static-value-depend
kind: incident
status: unreproduced
title: A stale ValueDepend crashes start-up
symptom: With static kernel on, the service dumps core at start-up while reading actual_seq_len
signs:
  - 'ValueDepend'
keywords: [static kernel, 静态, coredump, actual_seq_len]
cause: >-
  The operator's prototype or configuration still marks an input as value-dependent, so static compilation reads it as a
  constant.
fix: Remove the leftover ValueDepend, and rebuild the package.
