id: kernel-tiling-data
kind: incident
status: unreproduced
phases: [kernel_compile]
title: The tiling data is out of reach
symptom: >-
  kernel/k.cpp:9:3: error: use of undeclared identifier 'tiling_data'
signs:
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:\w*[tT]iling\w*)'''
  - 'no member named ''\w+'' in ''\w*Tiling\w*'''
cause: >-
  GET_TILING_DATA(name, tiling) declares a local variable, in an operator project only. Its struct has plain fields, and
  just those that the host registered.
fix: >-
  Call it first in the __global__ function, and pass the fields on. Write name.count, not get_count(). Check the field
  in the host's TILING_DATA_FIELD_DEF list, and REGISTER_TILING_DATA_CLASS.
