id: kernel-invented-fill
kind: incident
status: verified
phases: [kernel_compile]
title: An invented call to fill a tensor
symptom: >-
  kernel/k.cpp:9:3: error: no member named 'SetZero' in namespace 'AscendC'
signs:
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:\w*Zeros?|Fill\w*|Dup\w*|Mem[sS]et|Set|SetVal\w*|Clear\w*|Assign)'''
  - 'no matching function for call to ''(?:AscendC::)?(?:Fill)'''
cause: There is one call that fills a LocalTensor.
fix: Duplicate(dst, static_cast<T>(value), count). For one element, dst.SetValue(index, value).
reproduction:
  frame: kernel
  wrong: AscendC::SetZero(y, 256);
  right: AscendC::Duplicate(y, 0.0f, 256);
