id: kernel-limits
kind: incident
status: verified
phases: [kernel_compile]
title: FLT_MAX, INFINITY or the standard library in a kernel
symptom: >-
  kernel/k.cpp:9:3: error: use of undeclared identifier 'FLT_MAX'
signs:
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:FLT_\w+|INFINITY|NAN|M_[A-Z_0-9]+|U?INT\d*_M(?:AX|IN)|HUGE_VALF?|std)'''
  - 'in namespace ''std'''
cause: kernel_operator.h brings in neither <cfloat>, <cmath> nor the STL, and most of the STL cannot run on the core.
fix: Write the constant out, such as -3.402823466e38f, and min or max as a conditional expression.
reproduction:
  frame: kernel
  wrong: Duplicate(y, -FLT_MAX, 256);
  right: Duplicate(y, -3.402823466e38f, 256);
