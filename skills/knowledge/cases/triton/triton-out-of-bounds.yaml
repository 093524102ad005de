id: triton-out-of-bounds
kind: incident
status: verified
phases: [triton_runtime]
title: A load or a store passes the end of its tensor
symptom: >-
  LaunchError: npu kernel fault: add_generated.py:12: a store is out of bounds: it reaches element 4095 of out_ptr,
  whose storage has 64
signs:
  - 'is out of bounds'
cause: >-
  The last tile reaches past the tensor, and the access has no mask, or a mask for only one of its axes. Or the
  offsets use another tensor's strides.
fix: >-
  Pass mask=offsets < count to every load and store, and join the masks of two axes with &.
