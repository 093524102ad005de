id: fault-cast-mode
kind: incident
status: verified
phases: [device_fault]
title: A rounding mode that this Cast lacks
symptom: >-
  k.cpp:9: Cast has no mode CAST_NONE on A2; use CAST_RINT [block 0 of 2]
signs:
  - 'has no mode CAST|no mode CAST_|needs SetDeqScale'
cause: From float to bfloat16 or to an integer there is no CAST_NONE, and widening has nothing else.
fix: >-
  Narrow with CAST_RINT, or CAST_TRUNC for PyTorch's integer casts. Widen with CAST_NONE. Take int32 to half through
  float.
reproduction:
  frame: kernel
  wrong: Cast(y.ReinterpretCast<bfloat16_t>(), x, RoundMode::CAST_NONE, 256);
  right: Cast(y.ReinterpretCast<bfloat16_t>(), x, RoundMode::CAST_RINT, 256);
