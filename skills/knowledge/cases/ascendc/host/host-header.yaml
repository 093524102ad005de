id: host-header
kind: incident
status: verified
phases: [host_compile]
title: A host header that does not exist
symptom: >-
  op_host/k.cpp:9:3: fatal error: graph/op_desc.h: No such file or directory
signs:
  - 'fatal error: \S+: No such file|file not found|#include expects'
cause: The header is invented, is generated later, belongs to kernels, or is yours under another name.
fix: >-
  op_host needs "register/op_def_registry.h", its tiling header by its exact file name, and "tiling/tiling_api.h" for
  matmul or platform calls. A binding needs <torch/extension.h>, and NPUStream.h or "pytorch_npu_helper.hpp".
reproduction:
  frame: host
  wrong: |-
    #include "matmul_host_tiling.h"
