id: host-registration
kind: incident
status: unreproduced
phases: [host_compile]
title: An operator registered with an invented macro
symptom: >-
  op_host/k.cpp:9:3: error: expected constructor, destructor, or type conversion before '(' token
signs:
  - 'expected constructor, destructor|OpDefRegistry|ops::Op(?:AICore|Param)?Def'' has no member|''(?:OpDef|OP_ADD|REG\w+)'' (?:was not|does not|has not)'
cause: The macro does not exist, or its header is not included, so the compiler takes it for a declaration.
fix: >-
  Include "register/op_def_registry.h". In namespace ops, derive a class from OpDef, call AICore().SetTiling(f) and
  AddConfig("ascend910b"), then OP_ADD(Name). The tiling macros need "register/tilingdata_base.h".
