id: kernel-other-chips
kind: incident
status: verified
phases: [kernel_compile]
title: A call that only other chips have
symptom: >-
  kernel/k.cpp:9:3: error: no member named 'Subs' in namespace 'AscendC'
signs:
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:Subs|Divs|Neg|Negate|Clamp|Clip|Prelu|Scatter|IsNan|IsInf|IsFinite|Fma|Rint|Hypot|Logical\w+|Bitwise\w+|Atomic\w+)'''
  - 'exists only on other chips'
cause: It is in the documentation, but not for Atlas A2 or A3.
fix: >-
  Subs: Adds with -s. Divs: Muls with 1/s. Neg: Muls with -1. Clamp: Maxs, then Mins. IsNan: Compare a tensor with
  itself. Fma: MulAddDst. AtomicAdd: SetAtomicAdd<T>(), DataCopy, SetAtomicNone().
reproduction:
  frame: kernel
  wrong: AscendC::Subs(y, x, 1.0f, 256);
  right: AscendC::Adds(y, x, -1.0f, 256);
