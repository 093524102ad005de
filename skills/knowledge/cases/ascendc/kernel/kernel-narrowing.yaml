id: kernel-narrowing
kind: incident
status: verified
phases: [kernel_compile]
title: Narrowing in braces
symptom: >-
  kernel/k.cpp:9:3: error: non-constant-expression cannot be narrowed from type 'uint32_t' to 'uint16_t' in initializer
  list
signs:
  - 'cannot be narrowed'
cause: The fields of parameter structs are narrow, and braces refuse to convert. sizeof makes a product 64 bits wide.
fix: >-
  Cast each field: blockCount to uint16_t, and the blockLen of DataCopyExtParams to uint32_t. Make sure that the value
  fits.
reproduction:
  frame: kernel
  wrong: DataCopyPad(gy, x, DataCopyExtParams{1, n * sizeof(float), 0, 0, 0});
  right: DataCopyPad(gy, x, DataCopyExtParams{1, static_cast<uint32_t>(n * sizeof(float)), 0, 0, 0});
