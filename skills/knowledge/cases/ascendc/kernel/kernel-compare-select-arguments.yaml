id: kernel-compare-select-arguments
kind: incident
status: verified
phases: [kernel_compile]
title: Compare or Select with the wrong arguments
symptom: >-
  kernel/k.cpp:9:3: error: no matching function for call to 'Compare'
signs:
  - 'no matching function for call to ''(?:AscendC::)?(?:Compare\w*|Select)'''
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:(?:Compare|Cmp|CMP|Sel|SEL|VSEL|MASK_)\w*|\w*Mask|Greater\w*|Less\w*|Equal|Where)'''
cause: >-
  A comparison writes one bit an element into a LocalTensor<uint8_t>, and Select reads those bits. There is no mask type
  and no Where.
fix: >-
  Compare(bits, a, b, CMPMODE::GT, n), or CompareScalar for a scalar b, with n a multiple of 256 bytes. Then Select(dst,
  bits, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, n).
reproduction:
  frame: kernel
  wrong: Compare(work.ReinterpretCast<uint8_t>(), x, 0.0f, 256);
  right: CompareScalar(work.ReinterpretCast<uint8_t>(), x, 0.0f, CMPMODE::GT, 256);
