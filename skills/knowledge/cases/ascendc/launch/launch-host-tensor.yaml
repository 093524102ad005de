id: launch-host-tensor
kind: incident
status: unreproduced
phases: [launch]
title: A tensor or a pointer that is not on the device
symptom: >-
  RuntimeError: the launch argument 2 is not device memory
signs:
  - 'is not device memory|to be on the same device|move it to the npu|must be on the npu device'
cause: It was made with no device, or it is the address of a host struct. A kernel can reach only device memory.
fix: Allocate with x.options() or device=x.device. Pass a tiling by value, or copy it to the device first.
