id: link-aclnn
kind: incident
status: unreproduced
phases: [link]
title: The operator's aclnn function is not found
symptom: >-
  RuntimeError: aclnnAddCustom or aclnnAddCustomGetWorkspaceSize not in libopapi.so, or libopapi.sonot found.
signs:
  - 'not in libopapi'
cause: >-
  The name in EXEC_NPU_CMD is not "aclnn" plus the OpDef's name, or the custom package is not where this process looks.
fix: >-
  Match the name, case included. Install the .run package and source its set_env.bash, which sets ASCEND_CUSTOM_OPP_PATH
  and LD_LIBRARY_PATH.
