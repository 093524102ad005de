id: graph-no-meta-kernel
kind: incident
status: unreproduced
phases: [torch_compile]
title: A custom operator has no Meta kernel
symptom: >-
  NotImplementedError: Could not run 'custom::attention' with arguments from the 'Meta' backend.
signs:
  - '.Meta. backend|with Meta tensors'
keywords: [Meta Kernel]
cause: Tracing runs each operator on tensors without data, and this one is registered only for the device.
fix: >-
  Register a function that only allocates the outputs with TORCH_LIBRARY_IMPL(namespace, Meta, m), for every version of
  the operator.
