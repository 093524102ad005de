id: triton-foreign-call
kind: incident
status: verified
phases: [triton_compile]
title: The kernel calls what is not Triton
symptom: >-
  CompilationError: add_generated.py:12: error: torch.tanh cannot be compiled: a kernel may use only triton.language
signs:
  - 'cannot be compiled|Unsupported function referenced|is no attribute that Triton|a kernel may use only|error: \w+ is not defined'
cause: >-
  A kernel is compiled for the device, so NumPy, PyTorch, plain Python functions and the methods of PyTorch's tensors
  do not exist in it.
fix: >-
  Use the function from tl, or from triton.language.extra.cann.libdevice. Put @triton.jit on a helper.
