id: host-tiling-macros
kind: incident
status: unreproduced
phases: [host_compile]
title: A tiling macro given what it cannot take
symptom: >-
  op_host/k.cpp:9:3: error: pasting "]" and "_" does not give a valid preprocessing token
signs:
  - 'valid preprocessing token|could not convert .* to .[\w:]*Tiling|TILING_DATA_FIELD_DEF\w*\('
cause: TILING_DATA_FIELD_DEF is for one scalar.
fix: >-
  Use TILING_DATA_FIELD_DEF_ARR(type, count, name) for an array, and TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, name) for
  a struct, with "tiling/tiling_api.h".
