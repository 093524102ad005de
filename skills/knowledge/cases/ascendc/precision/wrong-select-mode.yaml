id: wrong-select-mode
kind: incident
status: verified
phases: [precision, device_fault]
title: Select reuses its first bits, or lacks UB
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [64] to [99]
  Note: k.cpp:9: Select reused the first 64 bits
signs:
  - 'reused the first \d+ bits|bytes of UB left free'
cause: VSEL_CMPMASK_SPR applies one repeat's bits to every repeat. The other modes need 8 KiB of UB left free.
fix: Use VSEL_TENSOR_TENSOR_MODE or VSEL_TENSOR_SCALAR_MODE, and allocate at most 184 KiB.
reproduction:
  frame: kernel
  wrong: Select(y, x.ReinterpretCast<uint8_t>(), x, y, SELMODE::VSEL_CMPMASK_SPR, 256);
  right: Select(y, x.ReinterpretCast<uint8_t>(), x, y, SELMODE::VSEL_TENSOR_TENSOR_MODE, 256);
