id: kernel-matmul-names
kind: incident
status: verified
phases: [kernel_compile]
title: Matmul used without its header, namespace or types
symptom: >-
  kernel/k.cpp:9:3: error: no template named 'MatMul'
signs:
  - '(?:no member named|no template named|undeclared identifier|unknown type name|no type named) ''(?:Mat[mM]ul\w*|matmul\w*|CubeFormat|TCubeTiling|REGIST_MAT\w+|Gemm)'''
  - '''[^'']*(?i:matmul)[^'']*'' file not found'
  - 'in ''[\w:]*(?:Matmul|TCubeTiling)'
cause: Matmul is an object, not a function, and has a header of its own.
fix: >-
  #include "lib/matmul_intf.h"; declare matmul::Matmul<A, B, C> with each a matmul::MatmulType<TPosition::GM,
  CubeFormat::ND, T>; REGIST_MATMUL_OBJ, SetTensorA, SetTensorB, IterateAll, End. TCubeTiling has plain fields here. See
  ascendc-matmul.
reproduction:
  frame: kernel
  wrong: AscendC::MatMul(y, x, x, 16, 16, 16);
