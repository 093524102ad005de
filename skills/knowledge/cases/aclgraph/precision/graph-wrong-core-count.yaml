id: graph-wrong-core-count
kind: incident
status: unreproduced
phases: [precision]
title: Wrong values with several sizes, streams and a core limit
symptom: aclgraph accuracy is off in npu_quant_matmul with multi-stream and a core limit
signs:
  - 'npu_quant_matmul|GetCoreNum'
keywords: [graph, 图模式, 控核, 多流, 多档位, core limit, multi-stream]
cause: >-
  The tiling was made for all 24 cores, because GetCoreNum missed the limit with several sizes, but the kernel ran on
  fewer.
fix: Make the tiling see the limited count. Until then, drop the limit or use one size.
