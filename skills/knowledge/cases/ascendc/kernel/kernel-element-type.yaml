id: kernel-element-type
kind: incident
status: verified
phases: [kernel_compile]
title: Arithmetic on a type that the vector unit lacks
symptom: >-
  kernel/k.cpp:9:3: error: static_assert failed: Add: A2 supports only half, float, int16_t and int32_t
signs:
  - 'A2 supports only|Failed to check dtype|current api support dtype'
  - 'call to ''v[a-z]+'''
cause: A2 has no vector arithmetic on bfloat16, int8 or int64, and Div, Exp, Ln and Sqrt take only half and float.
fix: Cast to float, compute, and Cast back with CAST_RINT. Guard each type's code with if constexpr.
reproduction:
  frame: kernel
  wrong: |-
    LocalTensor<bfloat16_t> b = x.ReinterpretCast<bfloat16_t>();
    Add(b, b, b, 256);
  right: |-
    Cast(y, x.ReinterpretCast<bfloat16_t>(), RoundMode::CAST_NONE, 256);
    Add(y, y, y, 256);
