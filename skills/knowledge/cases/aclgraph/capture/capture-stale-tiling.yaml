id: capture-stale-tiling
kind: incident
status: workaround
phases: [capture]
title: An operator keeps the first size's tiling
symptom: |-
  File "model_runner.py", line 9, in capture_model
  RuntimeError: call aclnnRotaryPositionEmbeddingV2 failed, error code is 561103
signs:
  - 'JudgeLayoutByShape|RotaryPositionEmbeddingV2'
keywords: ['561103']
cause: It does not refresh its tiling and workspace between captures, so the second size fails its layout check.
fix: Keep that call out of the graph, by restoring the graph break around it, until the operator is mended.
