id: host-registered-twice
kind: incident
status: unreproduced
phases: [host_compile]
title: An operator registered twice
symptom: >-
  autogen/op_proto.h:16:8: error: redefinition of 'class ge::op::AddCustom'
signs:
  - 'redefinition of ''class (?:ge::op|ops)::'
cause: >-
  Two files under op_host/ have OP_ADD for it. Usually one is the template that msopgen made, under a slightly different
  file name.
fix: >-
  Keep one host file, with the name that msopgen chose: digits change where it puts underscores. Delete the other, and
  build_out/.
