id: launch-aclnn-arguments
kind: incident
status: unreproduced
phases: [launch]
title: An aclnn call refuses its arguments
symptom: >-
  RuntimeError: call aclnnAddCustom failed, detail:AclNN_Parameter_Error(EZ1001): Check out != nullptr failed
signs:
  - 'AclNN_Parameter_Error|\b16100[12]\b|!= nullptr failed'
cause: >-
  EXEC_NPU_CMD checks nothing, so a missing or extra argument shifts the rest. Or a dtype is not in the OpDef's lists.
fix: Pass every input, then every attribute, then every output, in the OpDef's order.
