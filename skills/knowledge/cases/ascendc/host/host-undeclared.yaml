id: host-undeclared
kind: knowledge
status: verified
phases: [host_compile]
title: A host name that is not declared
symptom: >-
  op_host/k.cpp:9:3: error: 'tileN' was not declared in this scope
signs:
  - 'was not declared in this scope|does not name a type|has not been declared|is not a member of|undeclared identifier|no (?:member|type) named'
cause: It is misspelt, invented, in another namespace, or used before its declaration or its header.
fix: >-
  Declare or qualify it. Shapes and contexts are in gert::, graphStatus and data types in ge::, OpDef in ops::, and all
  need "register/op_def_registry.h" first.
reproduction:
  frame: host
  wrong: tiling.set_count(rows);
  right: |-
    const uint32_t rows = 8;
    tiling.set_count(rows);
