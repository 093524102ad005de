id: tool-fx-graph
kind: knowledge
status: unreproduced
title: Getting the FX graph
symptom: How do I dump the FX graph?
signs:
  - '(?i:(dump|see|get|抓|导出).*FX ?(graph|图))'
cause: What was traced and what runs differ by the backend's passes.
fix: TORCH_COMPILE_DEBUG=1 writes both under torch_compile_debug/. Compare the first graph with the last.
