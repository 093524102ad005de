id: kernel-cast-pair
kind: incident
status: verified
phases: [kernel_compile]
title: A Cast that A2 lacks
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'Cast'
signs:
  - 'no matching function for call to ''(?:AscendC::)?(?:Cast\w*)'''
  - 'CastIntrinsicsImpl|no conversion between these types'
cause: Cast takes (dst, src, RoundMode, count), and only some pairs of types exist.
fix: >-
  Go in steps: half and bfloat16 through float; int8 and uint8 through half; int64 through int32 or float. Use CAST_NONE
  to widen and CAST_RINT to narrow.
reproduction:
  frame: kernel
  wrong: Cast(y.ReinterpretCast<int8_t>(), x, RoundMode::CAST_RINT, 256);
  right: |-
    Cast(work.ReinterpretCast<half>(), x, RoundMode::CAST_RINT, 256);
    Cast(y.ReinterpretCast<int8_t>(), work.ReinterpretCast<half>(), RoundMode::CAST_RINT, 256);
