id: kernel-invented-header
kind: incident
status: verified
phases: [kernel_compile]
title: A header that does not exist
symptom: >-
  kernel/k.cpp:9:3: fatal error: 'kernel_math.h' file not found
signs:
  - '''[^'']+'' file not found'
cause: >-
  The header is invented, belongs to the host, or to another version of CANN: 8.3 has no adv_api/ paths.
fix: >-
  Include "kernel_operator.h", which has all vector and maths calls, and "lib/matmul_intf.h" for Matmul. In an operator
  project do not include the host's tiling header: GET_TILING_DATA declares the struct.
reproduction:
  frame: kernel
  wrong: |-
    #include "kernel_math.h"
