id: launch-memory
kind: incident
status: unreproduced
phases: [launch]
title: The device is out of memory
symptom: >-
  RuntimeError: NPU out of memory. Tried to allocate more than 1EB memory.
signs:
  - '(?i:npu out of memory)|bad_alloc|\b207001\b'
cause: >-
  An absurd size is a negative or unset length, often the workspace's. A sane one means that the card is full, or dead
  after an earlier fault.
fix: >-
  Set GetWorkspaceSizes(1)[0], check the output's shape and the order of arguments. Otherwise look at npu-smi info, and
  start a fresh process.
