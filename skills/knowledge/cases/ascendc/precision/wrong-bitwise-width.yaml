id: wrong-bitwise-width
kind: incident
status: verified
phases: [precision]
title: And and Or count 16-bit units
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [50] to [99]
  Note: k.cpp:9: And counts 16-bit units
signs:
  - 'counts 16-bit units'
cause: They exist only for 16-bit types, so on int32 half of the elements are left out.
fix: ReinterpretCast to uint16_t, and double the count.
reproduction:
  frame: kernel
  wrong: |-
    LocalTensor<int32_t> bits = x.ReinterpretCast<int32_t>();
    And(bits, bits, bits, 256);
  right: |-
    LocalTensor<uint16_t> bits = x.ReinterpretCast<uint16_t>();
    And(bits, bits, bits, 512);
