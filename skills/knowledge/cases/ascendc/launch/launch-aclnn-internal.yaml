id: launch-aclnn-internal
kind: incident
status: unreproduced
phases: [launch]
title: An aclnn call fails inside
symptom: >-
  RuntimeError: call aclnnAddCustom failed, error code is 561002
signs:
  - '\b561(?:00[0-3]|103)\b|Get regInfo failed|binary_info_config'
cause: >-
  561001 is shape inference, 561002 tiling, and 561003 a kernel that was not built for this chip, dtype or tiling key.
fix: >-
  See which check made the host function return GRAPH_FAILED. Match AddConfig and the build's compute unit to the card,
  and install the package again.
