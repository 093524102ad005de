id: replay-timeout
kind: knowledge
status: unreproduced
phases: [runtime]
title: Communication times out, or the service hangs
symptom: >-
  RuntimeError: EI0002: HCCL wait timeout error
signs:
  - '(?i:hccl.*time ?out)|\bEI000[26]\b'
keywords: [卡死, 通信超时, hang]
cause: The rank that reports it is usually waiting for another, on which an operator is stuck or memory ran out.
fix: Collect every rank's plog, and find the earliest error. Only if no rank has one is it the link.
