id: triton-cpu-tensor
kind: incident
status: unreproduced
phases: [triton_runtime]
title: A tensor is not on the device
symptom: >-
  Pointer argument out_ptr cannot be accessed from Triton (cpu tensor?)
signs:
  - 'cannot be accessed from Triton'
cause: >-
  torch.empty and torch.tensor make CPU tensors unless they are given a device.
fix: >-
  Allocate with torch.empty_like(x) or x.new_empty(shape), or give device=x.device.
