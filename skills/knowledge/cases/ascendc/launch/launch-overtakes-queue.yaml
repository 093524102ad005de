id: launch-overtakes-queue
kind: incident
status: unreproduced
phases: [launch, precision]
title: A launch overtakes PyTorch's queued copy
symptom: >-
  a launch overtakes torch_npu's task queue, where PyTorch's copies, casts and fills wait
signs:
  - 'overtakes torch_npu.s task queue'
cause: >-
  Another thread submits contiguous(), casts and zeros some time after they are called. stream(false) does not wait for
  it, and neither does a stream(true) that comes before those calls.
fix: Take the stream with stream(true) after the last PyTorch call, straight before the launch.
