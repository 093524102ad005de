id: host-not-registered
kind: incident
status: unreproduced
phases: [host_compile]
title: The build finds no operator
symptom: |-
  CMake Error at op_host/CMakeLists.txt:10 (add_library):
    Cannot find source file:
signs:
  - 'Cannot find source file'
cause: If the file is autogen/op_proto.cc, nothing was generated, because no host file registers an operator.
fix: Define the OpDef class and OP_ADD(Name) in op_host/. For any other file, correct its path in CMakeLists.txt.
