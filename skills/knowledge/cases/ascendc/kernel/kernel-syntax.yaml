id: kernel-syntax
kind: knowledge
status: verified
phases: [kernel_compile]
title: A syntax error in a kernel
symptom: >-
  kernel/k.cpp:9:3: error: expected '(' for function-style cast or type construction
signs:
  - 'error: (expected |.*does not refer to a value|extraneous |use ''template'' keyword|missing ''template'')'
cause: >-
  Besides a lost bracket: a member template called on a dependent type, a type where a value belongs, or a variable
  named half or after a macro.
fix: >-
  Read the line and the one before. In a template, write queue.template AllocTensor<T>(). Rename a variable called half.
reproduction:
  frame: kernel
  wrong: const uint32_t rest = n - half;
  right: const uint32_t rest = n - n / 2;
