id: graph-wrong-constant-lengths
kind: incident
status: unreproduced
phases: [precision]
title: Tiling data is all zero with AICPU tiling
symptom: >-
  aclgraph accuracy is off with aicpu tiling and static kernel: the tiling data is all 0
signs:
  - '(?i:actual_?seq_?len)'
keywords: [graph, 图模式, aicpu, static kernel, 静态, 下沉]
cause: >-
  The static kernel still takes the sequence lengths for a constant and reads them with GetData, though they now live on
  the device.
fix: Stop treating that input as a constant in the static path, or keep the operator dynamic.
