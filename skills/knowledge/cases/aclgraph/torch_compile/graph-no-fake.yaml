id: graph-no-fake
kind: incident
status: unreproduced
phases: [torch_compile]
title: A node has no fake implementation
symptom: >-
  torch._dynamo.exc.TorchRuntimeError: Dynamo failed to run FX node with fake tensors: there was no fake impl registered
signs:
  - 'fake impl|with fake tensors'
keywords: [fake, run_node]
cause: Dynamo runs each node on fake tensors to learn its output.
fix: >-
  Add one with torch.library.register_fake, or as fake_impl in direct_register_custom_op, with the real shapes, dtypes
  and strides.
